# Coordinates without bounds for a Surface, each of whose edges is any stochastic matrix or exp(Qt).
#
# A probability is x^2 over its row's sum of them. A rate is sinh^2 x, bent to stay below MAX_RATE:
# a square root near 0, and a logarithm for the rates that a saturated edge drives without end.

cdef enum:
    MAX_TERMS = 18  # of the series, for rounding error at LONGEST_SERIES
    MAX_SQUARINGS = 46
    N_STAGES = 1 + MAX_TERMS + 1 + MAX_SQUARINGS

cdef double MAX_RATE = 1000
cdef double LONGEST_SERIES = 0.5
cdef double RIDGE = 0.3  # in sites; a row that no site uses still takes steps of limited size


cdef class Exponential:
    """A small dense exp(Qt) for each edge, with its stages kept for the reverse pass.

    The series is in Q + mu I, which has no negative entry.
    """

    cdef const Kernels *kernels
    cdef idx n
    cdef idx[::1] row_at, n_terms, n_squarings
    cdef double[:, :, ::1] stages
    cdef double[:, ::1] work

    def __init__(self, idx n, idx n_edges):
        self.n, self.kernels = n, widest_kernels(32)
        self.row_at = np.empty(n, np.intp)
        fill_offsets(&self.row_at[0], n, n)
        self.n_terms, self.n_squarings = np.empty((2, n_edges), np.intp)
        self.stages, self.work = np.empty((n_edges, N_STAGES, n * n)), np.empty((3, n * n))

    cdef void product(self, const double *a, const double *b, double *out, bint add) noexcept nogil:
        cdef idx i, j, k, n = self.n
        if n % self.kernels.lanes == 0:
            self.kernels.multiply(n, n, n, a, n, 1, b, &self.row_at[0], out, &self.row_at[0], add)
            return
        if not add:
            memset(out, 0, n * n * sizeof(double))
        for i in range(n):
            for k in range(n):
                for j in range(n):
                    out[i * n + j] += a[i * n + k] * b[k * n + j]

    cdef void forward(self, idx e, const double *rates, double time, double *out) noexcept nogil:
        cdef idx i, j, k, n = self.n, size = n * n, n_terms = 0, n_squarings = 0
        cdef double *shifted = &self.stages[e, 0, 0]
        cdef double *stage = shifted + size
        cdef double total, term = 1, mu = 1e-30
        for i in range(n):
            mu = max(mu, -rates[i * n + i])
        while mu * time > LONGEST_SERIES and n_squarings < MAX_SQUARINGS:
            time /= 2
            n_squarings += 1
        while n_terms < MAX_TERMS and (n_terms < 4 or term > 1e-17):
            n_terms += 1
            term *= mu * time / n_terms
        for i in range(size):
            shifted[i], stage[i] = rates[i] * time, 0
        self.n_terms[e], self.n_squarings[e] = n_terms, n_squarings
        term = exp(-mu * time)
        for k in range(1, n_terms + 1):
            term /= k
        for i in range(n):
            shifted[i * n + i] += mu * time
            stage[i * n + i] = term
        for k in range(n_terms, 0, -1):  # Horner's rule
            self.product(shifted, stage, stage + size, False)
            stage += size
            term *= k
            for i in range(n):
                stage[i * n + i] += term
        for k in range(n_squarings):
            self.product(stage, stage, stage + size, False)
            stage += size
        # Squaring magnifies the rounding of row sums, which lnL multiplies by the number of sites.
        for i in range(n):
            total = 0
            for j in range(n):
                total += stage[i * n + j]
            for j in range(n):
                out[i * n + j] = stage[i * n + j] / total

    cdef void backward(self, idx e, double *slopes) noexcept nogil:
        """Turn slopes in the entries of the result into slopes in those of Qt."""
        cdef idx i, _, n = self.n, size = n * n
        cdef idx n_terms = self.n_terms[e], n_squarings = self.n_squarings[e]
        cdef double scale = ldexp(1, -n_squarings)
        cdef double *stage = &self.stages[e, 1 + n_terms + n_squarings, 0]
        # Transposed adjoints make every product a plain one.
        cdef double *adjoint = &self.work[0, 0]
        cdef double *earlier = &self.work[1, 0]
        cdef double *total = &self.work[2, 0]
        transpose(n, n, slopes, adjoint)
        for _ in range(n_squarings):
            stage -= size
            self.product(stage, adjoint, earlier, False)
            self.product(adjoint, stage, earlier, True)
            adjoint, earlier = earlier, adjoint
        for i in range(n_terms):
            stage -= size
            self.product(stage, adjoint, total, i > 0)
            self.product(adjoint, &self.stages[e, 0, 0], earlier, False)
            adjoint, earlier = earlier, adjoint
        transpose(n, n, total, slopes)
        for i in range(size):
            slopes[i] *= scale


cdef class Chart(Landscape):
    """Coordinates lie as the surface's values do, followed by the root of each edge's time.

    Times stay at 1 unless the process is homogeneous, when all edges have the first one's Q.
    The guess at the curvature is the information if changes could be seen.
    """

    cdef Surface surface
    cdef Exponential exponential
    cdef const unsigned char[::1] is_continuous
    cdef bint is_homogeneous
    cdef idx n, n_edges, times_at
    cdef double[:, ::1] rates, speeds  # by edge: Q, and the slope of each rate in its x^2
    cdef double[::1] usage

    def __init__(self, Surface surface, is_continuous, bint is_homogeneous):
        self.surface, self.is_homogeneous = surface, is_homogeneous
        self.is_continuous = np.array(is_continuous, np.uint8).reshape(surface.n_edges)
        self.n, self.n_edges = surface.n, surface.n_edges
        self.times_at = surface.values.shape[0] * self.n
        self.size = self.times_at + self.n_edges * is_homogeneous
        self.rates, self.speeds = np.zeros((2, self.n_edges, self.n * self.n))
        self.exponential = Exponential(self.n, self.n_edges)
        self.usage = np.empty(self.n)

    def coordinates(self, root, blocks, times, double floor):
        """`blocks` has P or Q for each edge. No coordinate starts below `floor`."""
        rows = np.concatenate([root, np.ravel(blocks), times if self.is_homogeneous else ()])
        cdef double[::1] x = rows
        cdef idx i, size = self.n * self.n
        cdef double rate
        for i in range(self.size):
            if self.n <= i < self.times_at and self.is_continuous[(i - self.n) // size]:
                rate = min(max(x[i], 0), 0.999 * MAX_RATE)
                x[i] = max(asinh(sqrt(rate / (1 - rate / MAX_RATE))), floor)
            else:
                x[i] = max(sqrt(x[i]), floor)
        return rows

    def values(self, const double[::1] x):
        """As last evaluated, at `x`: the root frequencies, each edge's P, and its Qt or zeros."""
        rates = np.array(self.rates).reshape(-1, self.n, self.n)
        if self.is_homogeneous:
            rates = np.multiply.outer(np.square(x[self.times_at:]), rates[0])
        return (*self.surface.split(self.surface.values), rates)

    cdef int evaluate(self, Point *point) except -1 nogil:
        cdef idx e, i, at, source, n = self.n, size = n * n
        cdef double *values = &self.surface.values[0, 0]
        self.set_probabilities(point.x, values)
        for e in range(self.n_edges):
            at, source = n + e * size, 0 if self.is_homogeneous else e
            if not self.is_continuous[e]:
                for i in range(n):
                    self.set_probabilities(point.x + at + i * n, values + at + i * n)
                continue
            if source == e:
                self.set_rates(point.x + at, e)
            self.exponential.forward(e, &self.rates[source, 0], self.time(point, e), values + at)
        point.height = self.surface.evaluate()

        for i in range(self.size):
            point.pulls[i], point.curves[i] = 0, 4 * RIDGE
        self.pull_probabilities(point, 0)
        for e in range(self.n_edges):
            if self.is_continuous[e]:
                self.pull_rates(point, e)
            else:
                for i in range(n):
                    self.pull_probabilities(point, n + e * size + i * n)
        for i in range(self.size):
            point.gradient[i] = 2 * point.x[i] * point.pulls[i]
            point.curves[i] += 2 * fabs(point.pulls[i])
        return 0

    cdef double time(self, const Point *point, idx e) noexcept nogil:
        return point.x[self.times_at + e] ** 2 if self.is_homogeneous else 1

    cdef void set_probabilities(self, const double *x, double *out) noexcept nogil:
        cdef double scale = 1 / dot(self.n, x, x)
        cdef idx j
        for j in range(self.n):
            out[j] = x[j] * x[j] * scale

    cdef void pull_probabilities(self, Point *point, idx at) noexcept nogil:
        cdef const double *slopes = &self.surface.slopes[0, 0] + at
        cdef double usage = dot(self.n, slopes, &self.surface.values[0, 0] + at)
        cdef double scale = 1 / dot(self.n, point.x + at, point.x + at)
        cdef idx j
        for j in range(self.n):
            point.pulls[at + j] = (slopes[j] - usage) * scale
            point.curves[at + j] += 4 * fabs(usage) * scale

    cdef void set_rates(self, const double *x, idx e) noexcept nogil:
        cdef idx i, j, at, n = self.n
        cdef double angle, sine, room, total
        for i in range(n):
            total = 0
            for j in range(n):
                if i == j:
                    continue
                at = i * n + j
                angle = min(max(fabs(x[at]), 1e-100), 100)
                sine = sinh(angle)
                room = 1 / (1 + sine * sine / MAX_RATE)
                self.rates[e, at] = sine * sine * room
                self.speeds[e, at] = sine * sqrt(1 + sine * sine) / angle * room * room
                total += self.rates[e, at]
            self.rates[e, i * n + i] = -total

    cdef void pull_rates(self, Point *point, idx e) noexcept nogil:
        cdef idx i, j, n = self.n, source = 0 if self.is_homogeneous else e
        cdef idx at = n + source * n * n
        cdef double *slopes = &self.surface.slopes[1 + e * n, 0]
        cdef double time = self.time(point, e)
        for i in range(n):
            self.usage[i] = fabs(dot(n, slopes + i * n, &self.surface.values[1 + e * n + i, 0]))
        self.exponential.backward(e, slopes)
        for i in range(n):
            for j in range(n):
                point.pulls[at + i * n + j] += (
                    (slopes[i * n + j] - slopes[i * n + i]) * time * self.speeds[source, i * n + j]
                )
                point.curves[at + i * n + j] += 4 * self.usage[i] * time
            if self.is_homogeneous:
                point.curves[self.times_at + e] -= 4 * self.usage[i] * self.rates[0, i * n + i]
        if self.is_homogeneous:
            point.pulls[self.times_at + e] = dot(n * n, slopes, &self.rates[0, 0])
