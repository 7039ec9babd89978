# The likeliest time for one pair. The chance of a kind of column, or cell, is its value at time 0
# plus a sum over eigenvalues of a fixed term times a weight that depends on time.

cdef extern from "spectral_entries.h" nogil:
    # An odd `n` is rounded up.
    void spectral_entries(
        idx n, const unsigned char (*at)[2], const double *vectors, const double *weights,
        double (*out)[4],
    )

cdef enum:
    CELLS = 210  # the pairs of states
    MOST_STEPS = 100

cdef double SETTLED = 2e-2  # a relative step; what it leaves is a fraction of its cube


cdef struct Series:
    double shape  # of continuous gamma rates; 0 for none
    const double *values
    const double *vectors  # in columns; NULL if there is one eigenvalue, with `terms`
    idx n_values, n_cells  # the first N cells are those without a change
    double counts[CELLS]
    unsigned char states[CELLS][2]
    double terms[N + 1]
    Square weights  # four rows: the weights and their three derivatives in log time


cdef void prepare(Series *series, double shape) noexcept nogil:
    cdef idx i
    memset(series, 0, sizeof(Series))
    series.shape = shape
    for i in range(N):
        series.states[i][0] = series.states[i][1] = i


cdef double summit(Series *series, double time, double low, double high) noexcept nogil:
    """Halley's method in log time, inside a bracket that the signs of the slope narrow."""
    cdef double slope, bend, twist, step, following
    cdef double spread = 1 / series.shape if series.shape else 0
    cdef bint tried_low = False, tried_high = False
    cdef int _
    time = min(max(time, low), high)
    for _ in range(MOST_STEPS):
        weigh(series, time)
        slopes(series, &slope, &bend, &twist)
        if slope > 0:
            low, tried_low = time, True
        else:
            high, tried_high = time, True
        if high - low < 1e-9 * high:
            break
        step = 1 if slope > 0 else -1
        if bend < 0:
            step = -slope / bend
            step /= 1 + min(max(step * twist / (2 * bend), -0.5), 1)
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


cdef void weigh(Series *series, double time) noexcept nogil:
    cdef double x, bend, weight, shape = series.shape, spread = 1 / shape if shape else 0
    cdef double exponents[N]
    cdef double (*out)[N]
    cdef idx k
    out = series.weights.at
    # A loop for each function, so that the calls overlap.
    for k in range(series.n_values):
        x = series.values[k] * time
        exponents[k] = -shape * log(1 - x * spread) if shape else x
    for k in range(series.n_values):
        exponents[k] = exp(exponents[k])
    for k in range(series.n_values):
        x, weight = series.values[k] * time, exponents[k]
        x /= 1 - x * spread
        bend = x * (1 + x * spread)
        out[0][k], out[1][k], out[2][k] = weight - 1, weight * x, weight * (x * x + bend)
        out[3][k] = weight * (x * (x * x + 3 * bend) + bend * (1 + 2 * x * spread))


cdef void slopes(Series *series, double *slope, double *bend, double *twist) noexcept nogil:
    """The first three derivatives of lnL in log time."""
    cdef double sums[CELLS][4]
    cdef double ratio, second, inverse, count, total = 0, curve = 0, third = 0
    cdef idx cell, order
    if series.vectors:
        spectral_entries(series.n_cells, series.states, series.vectors, series.weights.at[0], sums)
    else:
        for cell in range(series.n_cells):
            for order in range(4):
                sums[cell][order] = series.terms[cell] * series.weights.at[order][0]
    for cell in range(N):
        sums[cell][0] += 1
    for cell in range(series.n_cells):
        count = series.counts[cell]
        if sums[cell][0] < NOISE:
            total += count  # as for one change
            continue
        inverse = 1 / sums[cell][0]
        ratio = sums[cell][1] * inverse
        second = sums[cell][2] * inverse - ratio * ratio
        total += count * ratio
        curve += count * second
        third += count * (sums[cell][3] * inverse - ratio * (ratio * ratio + 3 * second))
    slope[0], bend[0], twist[0] = total, curve, third
