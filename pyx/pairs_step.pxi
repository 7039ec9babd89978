# One step of a climb, within the bounds, in either of two charts.
#
# The plain chart is the logs of the parameters. There a distant pair has a narrow, curved ridge, on
# which t = s + n grows while its nonsynonymous share n stays the same. The bent chart has
# -log(1 / s + 1 / SATURATION) in the place of log t, and log n in that of log omega. The ridge is
# then an axis, and lnL along it, which flattens as 1 / s, is close to a parabola.

cdef enum:
    SQUARE = MAX_PARAMETERS * MAX_PARAMETERS
    BISECTIONS = 40

cdef double SATURATION = 2.0
cdef double LEAST_BENT = 0.5  # the s below which there is no ridge
cdef double MOST_GROWTH = 2.5  # of s in a step, or else one step could pass a summit on its way out


cdef struct Point:
    double value
    bint is_bent  # whether the gradient and the curvature are in the bent chart
    double reach  # of a step from here
    double values[MAX_PARAMETERS]
    double gradient[MAX_PARAMETERS]
    double curvature[SQUARE]


cdef inline double inner(idx n, const double *x, const double *y) noexcept nogil:
    cdef double total = 0
    cdef idx i
    for i in range(n):
        total += x[i] * y[i]
    return total


cdef void newton_step(idx n, const Point *at, const bint *moves, double *step) noexcept nogil:
    """Damped by the gradient, which bounds the step where the likelihood is flat."""
    cdef double a[SQUARE]
    cdef double factor
    cdef idx p, q, r
    for p in range(n):
        step[p] = at.gradient[p] if moves[p] else 0
        for q in range(n):
            a[p * n + q] = at.curvature[p * n + q] if moves[p] and moves[q] else 0
        a[p * n + p] += 1e-10 * a[p * n + p] + fabs(step[p]) / at.reach + 1e-12
    for p in range(n):
        for q in range(n):
            if q != p:
                factor = a[q * n + p] / a[p * n + p]
                step[q] -= factor * step[p]
                for r in range(p, n):
                    a[q * n + r] -= factor * a[p * n + r]
    for p in range(n):
        step[p] /= a[p * n + p]


cdef inline void mix(const double *matrix, double *x, double *y) noexcept nogil:
    """Multiplies the row (x, y) by a 2 by 2 matrix."""
    x[0], y[0] = x[0] * matrix[0] + y[0] * matrix[2], x[0] * matrix[1] + y[0] * matrix[3]


cdef class PairStepper(PairLikelihood):
    cdef double odds  # n / s at omega = 1, held through a climb so that the chart stays the same

    cdef inline double bounded(self, idx p, double value) noexcept nogil:
        if value < self.lower[p] * (1 + 1e-9):
            return self.lower[p]
        return self.upper[p] if value > self.upper[p] * (1 - 1e-9) else value

    cdef inline bint is_blocked(self, idx p, double value, double direction) noexcept nogil:
        return value <= self.lower[p] if direction < 0 else value >= self.upper[p]

    cdef inline double silent(self, const double *values) noexcept nogil:
        return values[0] / (1 + self.odds * values[self.omega])

    cdef void jacobian(self, const double *values, bint of_plain, double *out) noexcept nogil:
        """Of the two plain coordinates in the two bent ones, or the reverse."""
        cdef double s = self.silent(values)
        cdef double share = s / values[0], stretch = 1 + s / SATURATION
        if of_plain:
            out[0], out[1], out[2], out[3] = share * stretch, 1 - share, -stretch, 1
        else:
            out[0], out[1], out[2], out[3] = 1 / stretch, (share - 1) / stretch, 1, share

    cdef void turn(self, Point *at, bint is_bent) noexcept nogil:
        cdef double matrix[4]
        cdef idx p, n = self.n_parameters, last = self.omega
        if at.is_bent == is_bent:
            return
        at.is_bent = is_bent
        self.jacobian(at.values, is_bent, matrix)
        mix(matrix, &at.gradient[0], &at.gradient[last])
        for p in range(n):
            mix(matrix, &at.curvature[p * n], &at.curvature[p * n + last])
        for p in range(n):
            mix(matrix, &at.curvature[p], &at.curvature[last * n + p])

    cdef bint move(
        self, const Point *at, const double *step, double share, double *values
    ) noexcept nogil:
        """Sets `values` a share of the step away. Returns whether it may go so far."""
        cdef idx p
        cdef double s, n
        cdef bint is_inside = True
        for p in range(self.n_parameters):
            values[p] = at.values[p] * exp(share * step[p])
        if at.is_bent:
            s = self.silent(at.values)
            n = s * self.odds * values[self.omega]
            s = 1 / max((1 / s + 1 / SATURATION) * exp(-share * step[0]) - 1 / SATURATION, 1e-9)
            is_inside = s < MOST_GROWTH * self.silent(at.values)
            values[0], values[self.omega] = s + n, n / (s * self.odds)
        for p in range(self.n_parameters):
            is_inside &= self.lower[p] <= values[p] <= self.upper[p]
            values[p] = self.bounded(p, values[p])
        return is_inside

    cdef double share_inside(self, const Point *at, const double *step) noexcept nogil:
        cdef double values[MAX_PARAMETERS]
        cdef double inside = 0, outside = 1, middle
        cdef idx _
        if self.move(at, step, 1, values):
            return 1
        for _ in range(BISECTIONS):
            middle = (inside + outside) / 2
            if self.move(at, step, middle, values):
                inside = middle
            else:
                outside = middle
        return outside

    cdef void direction(self, const Point *at, double *step) noexcept nogil:
        """Sets a step that leaves no bound outwards, of the coordinates that are parameters."""
        cdef bint moves[MAX_PARAMETERS]
        cdef bint is_plain[MAX_PARAMETERS]
        cdef idx p, n = self.n_parameters
        cdef bint again = True
        for p in range(n):
            is_plain[p] = not at.is_bent or 0 < p < self.omega
            moves[p] = not (is_plain[p] and self.is_blocked(p, at.values[p], at.gradient[p]))
        while again:
            newton_step(n, at, moves, step)
            again = False
            for p in range(n):
                if is_plain[p] and step[p] != 0 and self.is_blocked(p, at.values[p], step[p]):
                    moves[p], again = False, True
                    break

    cdef bint can_bend(self, const Point *at) noexcept nogil:
        """Only the plain chart can follow a bound of t or omega."""
        cdef double step[MAX_PARAMETERS]
        cdef double matrix[4]
        cdef Point bent = at[0]
        cdef idx last = self.omega
        if self.silent(at.values) < LEAST_BENT:
            return False
        self.turn(&bent, True)
        self.direction(&bent, step)
        self.jacobian(at.values, True, matrix)
        return not (
            self.is_blocked(0, at.values[0], matrix[0] * step[0] + matrix[1] * step[last])
            or self.is_blocked(last, at.values[last], matrix[2] * step[0] + matrix[3] * step[last])
        )
