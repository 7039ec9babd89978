# The posterior of t and omega under gamma priors (Angelis, dos Reis & Yang 2014).
#
# The integral over log t lies inside that over log omega, because one series serves every t. Each
# is a trapezoid rule about its own mode, on nodes that spread out until nothing is left to add.

cdef enum:
    TIME = 0
    OMEGA = 1
    MAX_NODES = 200  # on each side
    N_MOMENTS = 5  # t, t^2, omega, omega^2, t omega

cdef double SPACING = 0.5  # of the nodes at the mode, in standard deviations
cdef double SPREAD = 4.0  # the standard deviations beyond which nodes spread exponentially
cdef double TAIL_SPACING = 0.4
cdef double NEGLIGIBLE = 18.0  # fall in the log of a node's mass


cdef class PairPosterior(PairClimber):
    cdef double priors[4]
    cdef double point[MAX_PARAMETERS]
    cdef double modes[2]
    cdef double widths[2]
    cdef double moments[2][N_MOMENTS]  # what each level's last density was the mass of
    cdef double[::1] store  # the cells of the terms of the present omega
    cdef int order[MAX_TERMS]
    cdef idx n_stored

    cdef void prepare(self, priors, idx n_sites):
        self.priors = priors
        self.store = np.empty(MAX_TERMS * (min(n_sites, MAX_CELLS) + MAX_LANES))
        for k in range(MAX_TERMS):
            self.order[k] = k

    cdef double at_time(self, double t) noexcept nogil:
        """lnL, less a constant."""
        cdef idx k, cell, width = (self.n_cells + 7) // 8 * 8
        cdef int span[2]
        cdef const double *term
        cdef double *row
        cdef double total = 0, product = 1
        span[0], span[1] = 0, self.expand(self.jumps(t))
        while self.n_stored < span[1]:
            term, row = self.advance(0, self.n_stored), &self.store[self.n_stored * width]
            for cell in range(width):
                row[cell] = term[self.cells[cell]] if cell < self.n_cells else 0
            self.n_stored += 1
        for k in range(span[1]):
            self.coefficients[k] *= term_factor(k)
        row = self.sums[0]
        self.kernels.combine(
            1, width, span, self.order, self.coefficients, &self.store[0], row, False
        )
        # Logarithms are most of the cost, so cells that occur once share them.
        for cell in range(self.n_cells):
            if self.counts[cell] > 1 or row[cell] < 1e-100:
                total += self.counts[cell] * log(max(row[cell], TINY))
            else:
                product *= row[cell]
                if product < 1e-200:
                    total, product = total + log(product), 1
        return total + log(product)

    cdef double density(self, idx level, double place) noexcept nogil:
        """The log density of log t given omega, or of log omega."""
        cdef double x = exp(min(place, 100))
        cdef double value = self.priors[2 * level] * place - self.priors[2 * level + 1] * x
        cdef double *own = self.moments[level]
        if level == TIME:
            own[0], own[1] = x, x * x
            return value + self.at_time(x)
        self.point[self.omega], self.n_stored = x, 0
        self.set_rates(self.point, 1)
        value += self.integrate(TIME, own)
        own[2], own[3], own[4] = x, x * x, x * own[0]
        return value

    cdef double locate(self, idx level) noexcept nogil:
        """Moves the level's mode and width near the true ones. Returns the density there."""
        cdef double mode = self.modes[level], width = self.widths[level]
        cdef double left, middle = 0, right, bend, step, before, reach = 1
        cdef idx _
        for _ in range(MAX_NODES):
            left, right = self.density(level, mode - width), self.density(level, mode + width)
            middle = self.density(level, mode)
            bend = max(2 * middle - left - right, 1e-9)
            step = width * (right - left) / (2 * bend)
            if fabs(step) > reach:
                step = reach if step > 0 else -reach
            before, width = width, min(width / sqrt(bend), 1)
            mode += step
            if (fabs(step) < width or middle >= max(left, right)) and 0.6 < width / before < 1.6:
                break
        self.modes[level], self.widths[level] = mode, width
        return middle

    cdef double integrate(self, idx level, double *means) noexcept nogil:
        """The log of the level's whole mass."""
        cdef double top = self.locate(level), mass = 0, z, value, weight
        cdef double scale = SPREAD * self.widths[level]
        cdef idx side, node, m
        memset(means, 0, N_MOMENTS * sizeof(double))
        for side in range(2):
            for node in range(side, MAX_NODES):
                z = exp((2 * side - 1) * node * SPACING / SPREAD)
                value = self.density(level, self.modes[level] + scale * (z - 1 / z) / 2) - top
                if value > 100:
                    # A higher mode than the one found: change the unit before it overflows.
                    top, weight, value = top + value, exp(-value), 0
                    mass *= weight
                    for m in range(N_MOMENTS):
                        means[m] *= weight
                weight = exp(value) * (z + 1 / z) / 2
                mass += weight
                for m in range(N_MOMENTS):
                    means[m] += weight * self.moments[level][m]
                if not weight > exp(-NEGLIGIBLE) * mass:
                    break
        for m in range(N_MOMENTS):
            means[m] /= mass
        return top + log(mass * SPACING * self.widths[level])

    cdef double positive(self, double log_mass) noexcept nogil:
        """P(omega > 1), from the side of 1 without the mode, by a double-exponential rule."""
        cdef double mode = self.modes[OMEGA], width = self.widths[OMEGA]
        cdef double side = 1 if mode < 0 else -1, tail = 0, z, distance, weight
        cdef double fall = self.density(OMEGA, 0) - self.density(OMEGA, side * width / 4)
        cdef double scale = width / (1 + 4 * max(fall, 0))
        cdef idx node
        for node in range(-6, MAX_NODES):
            z = node * TAIL_SPACING
            distance = scale * exp(z - exp(-z))
            weight = exp(self.density(OMEGA, side * distance) - log_mass)
            weight *= TAIL_SPACING * distance * (1 + exp(-z))
            tail += weight
            if node > 0 and not weight > 1e-5 * tail:
                break
        return tail if mode < 0 else 1 - tail

    cdef void summarise(self, const double *values, double *out) noexcept nogil:
        """The moments and P(omega > 1), at the exchange rates in `values`."""
        memcpy(self.point, values, self.n_parameters * sizeof(double))
        self.modes[TIME] = log(min(max(values[0], 1.0 / self.n_sites), 5))
        self.modes[OMEGA] = log(min(max(values[self.omega], 0.01), 3))
        self.widths[TIME], self.widths[OMEGA] = 0.15, 0.3
        out[N_MOMENTS] = self.positive(self.integrate(OMEGA, out))
