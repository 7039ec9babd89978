# A pair's likelihood from the Chebyshev series of P(t) (Tal-Ezer & Kosloff 1984).
#
# With A = I + Q / fastest and x = t fastest / flux, P = sum of c_k(x) T_k(A), where c_k is a scaled
# Bessel function. That needs only sparse products, about sqrt(x) of them for a long distance. An
# entry of T_k is exactly 0 until k steps can join its codons, so small entries stay accurate.

cdef double TOLERANCE = 1e-10  # of a coefficient, against that of the last cell to be reached
cdef double LONGEST = 2e5  # the x that MAX_TERMS can reach
cdef double TINY = 1e-300


cdef class PairSeries(PairMatrix):
    cdef const Kernels *kernels
    cdef double[::1] room
    # For each part, the last two terms: of T_k itself for part 0, else of its derivative. Terms
    # 2, 3, 6, 7, ... are negated, which lets the recurrence add to the older one in place.
    cdef double *terms
    cdef double coefficients[MAX_TERMS]
    cdef double sums[MAX_PARAMETERS + 1][MAX_CELLS]

    def __init__(self, structure, lower, upper, vector_bytes=64):
        super().__init__(structure, lower, upper)
        self.kernels = widest_kernels(vector_bytes)
        self.room = np.empty(3 * self.n_parameters * AREA + 8)  # a third is for PairLikelihood
        self.terms = <double *>((<size_t>&self.room[0] + 63) // 64 * 64)

    cdef idx expand(self, double x) noexcept nogil:
        """Sets c_k = exp(-x) I_k(x) by Miller's recurrence. Returns how many terms matter."""
        cdef double *c = self.coefficients
        cdef idx k, top = <idx>(8 * sqrt(x)) + self.depth + 12
        cdef double total = 1
        c[top] = 0
        for k in range(top - 1, 0, -1):
            c[k] = x / (2 * k + x * c[k + 1])
        c[0] = 1
        for k in range(1, top):
            c[k] *= c[k - 1]
            total += 2 * c[k]
        total = 1 / total
        for k in range(top):
            c[k] *= total
        return self.n_above(TOLERANCE, top)

    cdef idx n_above(self, double tolerance, idx most) noexcept nogil:
        cdef idx k = max(self.depth, 1) + 1
        cdef double least = tolerance * self.coefficients[k - 1]
        while k < most and self.coefficients[k] > least:
            k += 1
        return k

    cdef inline double jumps(self, double t) noexcept nogil:
        return min(t * self.fastest / self.parts[0].flux, LONGEST)

    cdef const double *advance(self, idx p, idx k) noexcept nogil:
        """Term k of part p, from the two before it and term k - 1 of part 0."""
        cdef double *new = self.terms + (2 * p + k % 2) * AREA
        cdef idx state, entry, before = (k + 1) % 2
        cdef Sparse *part = &self.parts[p]
        if k < 2:
            memset(new, 0, AREA * sizeof(double))
            for state in range(self.n_states):
                if k == 1:
                    for entry in range(part.starts[state], part.starts[state + 1]):
                        new[state * WIDTH + part.picks[entry]] = part.weights[0][entry] / 2
                elif p == 0:
                    new[state * WIDTH + state] = 1
            return new
        self.add_product(part, before, self.terms + before * AREA, new)
        if p:
            self.add_product(&self.parts[0], before, self.terms + (2 * p + before) * AREA, new)
        return new

    cdef inline void add_product(
        self, Sparse *part, idx negated, const double *term, double *out
    ) noexcept nogil:
        self.kernels.combine(
            self.n_states, WIDTH, part.starts, part.picks, part.weights[negated], term, out, True
        )

    cdef void sum_cells(self, double x, double slope_tolerance) noexcept nogil:
        """Sets `sums` to the cells' derivatives in log x and in each part, and then to P."""
        cdef idx n = self.n_parameters, k, p, cell
        cdef double *c = self.coefficients
        cdef double weight, slope
        cdef const double *term
        cdef idx n_terms = self.expand(x)
        cdef idx n_slope_terms = self.n_above(slope_tolerance, n_terms)
        for p in range(n + 1):
            memset(self.sums[p], 0, self.n_cells * sizeof(double))
        for k in range(n_terms):
            weight = term_factor(k) * c[k]
            slope = term_factor(k) * x * ((c[k - 1 if k else 1] + c[k + 1]) / 2 - c[k])
            term = self.advance(0, k)
            for cell in range(self.n_cells):
                self.sums[n][cell] += weight * term[self.cells[cell]]
                self.sums[0][cell] += slope * term[self.cells[cell]]
            for p in range(1, n if k < n_slope_terms else 0):
                if self.is_free(p):
                    term = self.advance(p, k)
                    for cell in range(self.n_cells):
                        self.sums[p][cell] += weight * term[self.cells[cell]]


cdef inline double term_factor(idx k) noexcept nogil:
    """Every term but the first counts twice, and some are stored negated."""
    return 1 if k == 0 else -2 if k & 2 else 2
