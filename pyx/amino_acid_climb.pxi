# The likeliest time for one pair.

cdef enum:
    MOST_STEPS = 100

cdef double SETTLED = 2e-2  # a relative step; what it leaves is a fraction of its cube
# Bounds the error of a fit times its pull on the root. Log time comes out several times closer.
cdef double TRUNCATION = 4e-6


cdef struct Slopes:
    double slope, bend, twist  # the first three derivatives of lnL in log time
    double leverage  # on lnL, of independent errors of size 1 in the cells' chances


cdef double summit(
    Series *series, double time, double low, double high, double tolerance
) noexcept nogil:
    """Halley's method in log time, inside a bracket that the signs of the slope narrow.

    `tolerance` is a first guess for `slopes_at`. NaN if powers of the matrix cannot meet it.
    """
    cdef Slopes at
    cdef double step, following
    cdef double spread = 1 / series.shape if series.shape else 0
    cdef bint tried_low = False, tried_high = False
    cdef int _
    time = min(max(time, low), high)
    for _ in range(MOST_STEPS):
        if not slopes_at(series, time, tolerance, &at):
            return NAN
        if at.slope > 0:
            low, tried_low = time, True
        else:
            high, tried_high = time, True
        if high - low < 1e-9 * high:
            break
        step = 1 if at.slope > 0 else -1
        if at.bend < 0:
            step = -at.slope / at.bend
            step /= 1 + min(max(step * at.twist / (2 * at.bend), -0.5), 1)
            step = min(max(step, -1), 1)
        following = time * exp(step)
        if following < low:
            following = sqrt(low * high) if tried_low else low
        elif following > high:
            following = sqrt(low * high) if tried_high else high
        elif fabs(step) * (1 + time / (1 + time * spread)) < SETTLED:  # far pairs curve more
            return following
        time = following
    return time


cdef bint slopes_at(Series *series, double time, double tolerance, Slopes *at) noexcept nogil:
    """Lowers the tolerance for a series of powers until the root would not feel it."""
    cdef double left_out
    if series.values:
        weigh_spectrum(series, time)
        at[0] = slopes(series)
        return True
    while True:
        left_out = weigh_powers(series, time, tolerance)
        if isnan(left_out):
            return False
        at[0] = slopes(series)
        tolerance = TRUNCATION * max(fabs(at.slope), fabs(at.bend)) / at.leverage
        if left_out <= tolerance:
            return True


cdef Slopes slopes(Series *series) noexcept nogil:
    cdef double ratio, second, inverse, count, slope = 0, bend = 0, twist = 0, squares = 0
    cdef idx cell
    sum_terms(series)
    for cell in range(series.n_cells):
        count = series.counts[cell]
        if series.sums[0][cell] < NOISE:
            slope += count  # as for one change
            squares += count / (NOISE * NOISE)
            continue
        inverse = 1 / series.sums[0][cell]
        ratio = series.sums[1][cell] * inverse
        second = series.sums[2][cell] * inverse - ratio * ratio
        slope += count * ratio
        bend += count * second
        twist += count * (series.sums[3][cell] * inverse - ratio * (ratio * ratio + 3 * second))
        squares += (count * inverse) * (count * inverse)
    return Slopes(slope, bend, twist, sqrt(squares))
