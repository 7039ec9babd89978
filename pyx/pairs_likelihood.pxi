# A pair's likelihood and scores. A long distance is halved until its series is short, and the
# symmetric P is then squared: the cost grows as log x, where that of the series grows as sqrt(x).

cdef double LONGEST_SERIES = 5.0  # the x beyond which a squaring is cheaper than the terms it saves


cdef class PairLikelihood(PairSeries):
    cdef double *wholes[MAX_PARAMETERS]  # P, and then its derivative in each part
    cdef idx rows[WIDTH]

    def __init__(self, structure, lower, upper, vector_bytes=64):
        super().__init__(structure, lower, upper, vector_bytes)
        cdef idx p
        fill_offsets(self.rows, WIDTH, WIDTH)
        for p in range(self.n_parameters):
            self.wholes[p] = self.terms + (2 * self.n_parameters + p) * AREA

    cdef void sum_wholes(self, double x, double slope_tolerance) noexcept nogil:
        cdef idx k, p, n_terms = self.expand(x)
        cdef idx n_slope_terms = self.n_above(slope_tolerance, n_terms)
        cdef int span[2]
        cdef int picks[2]
        cdef double weights[2]
        cdef double kept = 0
        span[0], span[1], picks[0], picks[1] = 0, 2, 0, 1
        n_terms, n_slope_terms = n_terms + n_terms % 2, n_slope_terms + n_slope_terms % 2
        # Rows must sum to 1, or else squaring would double what the series leaves out.
        for k in range(n_terms):
            kept += fabs(term_factor(k)) * self.coefficients[k]
        for k in range(n_terms):
            weights[k % 2] = term_factor(k) * self.coefficients[k] / kept
            for p in range(self.n_parameters if k < n_slope_terms else 1):
                if p == 0 or self.is_free(p):
                    self.advance(p, k)
                    if k % 2:
                        self.kernels.combine(
                            1, AREA, span, picks, weights, self.terms + 2 * p * AREA,
                            self.wholes[p], k > 1,
                        )

    cdef void square(self) noexcept nogil:
        cdef idx p, i, j, n = self.n_states
        cdef double *product = self.terms
        cdef double *whole
        for p in range(self.n_parameters - 1, -1, -1):
            if p == 0 or self.is_free(p):
                whole = self.wholes[p]
                self.kernels.multiply(
                    n, n, WIDTH, whole, WIDTH, 1, self.wholes[0], self.rows, product, self.rows,
                    False,
                )
                if p == 0:
                    memcpy(whole, product, n * WIDTH * sizeof(double))
                    continue
                for i in range(n):
                    for j in range(i + 1):
                        whole[i * WIDTH + j] = whole[j * WIDTH + i] = (
                            product[i * WIDTH + j] + product[j * WIDTH + i]
                        )

    cdef void square_cells(self, double x) noexcept nogil:
        """The last squaring, up to `x`, needs only the cells. Sets `sums` as sum_cells does."""
        cdef idx n = self.n_parameters, p, cell, i, j
        cdef const double *half = self.wholes[0]
        cdef double *moved = self.terms
        memset(moved, 0, AREA * sizeof(double))
        self.add_product(&self.parts[0], 0, half, moved)
        for cell in range(self.n_cells):
            j = self.cells[cell] % WIDTH * WIDTH
            i = self.cells[cell] // WIDTH * WIDTH
            self.sums[n][cell] = self.kernels.dot(WIDTH, half + i, half + j)
            self.sums[0][cell] = x * (
                self.kernels.dot(WIDTH, moved + i, half + j) / 2 - self.sums[n][cell]
            )
            for p in range(1, n):
                self.sums[p][cell] = 0
                if self.is_free(p):
                    self.sums[p][cell] += self.kernels.dot(WIDTH, self.wholes[p] + i, half + j)
                    self.sums[p][cell] += self.kernels.dot(WIDTH, self.wholes[p] + j, half + i)

    cdef double evaluate(
        self, const double *values, double slope_tolerance, double *gradient, double *information
    ) noexcept nogil:
        """lnL, its gradient in the logs of the free parameters, and the scores' outer product."""
        cdef idx n = self.n_parameters, p, q, cell, n_halvings = 0, _
        cdef double scores[MAX_PARAMETERS]
        cdef double *chances = self.sums[n]
        cdef double chance, total = 0
        self.set_rates(values, n)
        cdef double x = self.jumps(values[0]), piece = x
        while piece > LONGEST_SERIES:
            piece, n_halvings = piece / 2, n_halvings + 1
        if n_halvings:
            self.sum_wholes(piece, slope_tolerance)
            for _ in range(n_halvings - 1):
                self.square()
            self.square_cells(x)
        else:
            self.sum_cells(x, slope_tolerance)

        memset(gradient, 0, n * sizeof(double))
        memset(information, 0, n * n * sizeof(double))
        for cell in range(self.n_cells):
            chance = max(chances[cell], TINY)
            total += self.counts[cell] * log(chance)
            if chance == TINY:
                continue
            scores[0] = self.sums[0][cell] / chance
            for p in range(1, n):
                # A faster part raises the flux, and so shortens the time that t stands for.
                scores[p] = self.is_free(p) * (
                    self.sums[p][cell] / chance
                    - scores[0] * self.parts[p].flux / self.parts[0].flux
                )
            # At a given t, raising omega is the same as slowing the synonymous changes.
            scores[n - 1] = -scores[n - 1]
            for p in range(n):
                gradient[p] += self.counts[cell] * scores[p]
                for q in range(n):
                    information[p * n + q] += self.counts[cell] * scores[p] * scores[q]
        return total + self.constant
