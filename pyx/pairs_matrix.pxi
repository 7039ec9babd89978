# One pair's counts and sparse rate matrix.

cdef struct Sparse:
    # Compressed rows of 2 X / fastest, for a part X of Q. Each row starts with its diagonal.
    # Entry (i, j) is multiplied by sqrt(frequency i / frequency j), which makes X symmetric.
    int starts[WIDTH + 1]
    int picks[MAX_ENTRIES]
    int changes[MAX_ENTRIES]
    double balances[MAX_ENTRIES]
    double weights[2][MAX_ENTRIES]  # as they are, and negated
    double flux


cdef class PairMatrix:
    """The parameters are t, the exchange rates and omega, in that order.

    parts[0] is all of Q. parts[p] is what exchange rate p multiplies, and the last part is the
    synonymous changes, which are fewer than the others and give the same derivative.
    """

    cdef const int[::1] sources, targets, kinds, slots
    cdef const unsigned char[::1] is_synonymous
    cdef const double[::1] differences  # synonymous and nonsynonymous, for each place in a matrix
    cdef idx n_states, n_parameters, omega
    cdef double lower[MAX_PARAMETERS]
    cdef double upper[MAX_PARAMETERS]
    cdef Sparse parts[MAX_PARAMETERS]
    cdef const double *frequencies
    cdef const double *arrivals
    cdef double fastest

    # A cell is a pair of codons that occurs, at its place in a matrix.
    cdef idx n_cells, n_sites, n_unreachable, depth
    cdef int cells[MAX_CELLS]
    cdef double counts[MAX_CELLS]
    cdef int tally[AREA]
    cdef double constant  # the part of lnL that no parameter changes

    def __init__(self, structure, lower, upper):
        self.sources, self.targets = structure.sources, structure.targets
        self.kinds, self.slots = structure.kinds, structure.slots
        self.is_synonymous, self.n_states = structure.is_synonymous, structure.n_states
        self.differences = structure.differences.reshape(2 * AREA)
        self.n_parameters, self.omega = len(lower), len(lower) - 1
        if (
            self.n_states > WIDTH
            or self.n_parameters > MAX_PARAMETERS
            or self.sources.shape[0] + WIDTH > MAX_ENTRIES
        ):
            raise ValueError("the model is too large for the kernel of pairs")
        for p in range(self.n_parameters):
            self.lower[p], self.upper[p] = lower[p], upper[p]

    cdef inline bint is_free(self, idx p) noexcept nogil:
        return self.lower[p] < self.upper[p]

    cdef inline bint is_in(self, idx change, idx part) noexcept nogil:
        if part == self.omega:
            return self.is_synonymous[change]
        return part == 0 or self.kinds[change] == part

    cdef void lay_out(self) noexcept nogil:
        """Leaves out the changes that cannot happen, whatever the free parameters."""
        cdef idx p, state, change, entry
        cdef Sparse *part
        for p in range(self.n_parameters):
            part, change, entry = &self.parts[p], 0, 0
            for state in range(self.n_states):
                part.starts[state] = entry
                if self.frequencies[state] > 0:
                    part.picks[entry] = state
                    entry += 1
                while change < self.sources.shape[0] and self.sources[change] == state:
                    if (
                        self.is_in(change, p)
                        and self.frequencies[state] * self.rate(change, self.upper) > 0
                    ):
                        part.picks[entry], part.changes[entry] = self.targets[change], change
                        part.balances[entry] = sqrt(
                            self.frequencies[state] / self.frequencies[self.targets[change]]
                        )
                        entry += 1
                    change += 1
            part.starts[self.n_states] = entry

    cdef inline double rate(self, idx change, const double *values) noexcept nogil:
        cdef int kind = self.kinds[change]
        return (
            self.arrivals[self.slots[change]]
            * (values[kind] if kind else 1.0)
            * (1.0 if self.is_synonymous[change] else values[self.omega])
        )

    cdef void count(
        self, const unsigned char *first, const unsigned char *second, idx n_sites
    ) noexcept nogil:
        """Finds the cells, and the most steps that any needs."""
        cdef uint64_t partners[WIDTH]
        cdef uint64_t reached[WIDTH]
        cdef uint64_t wider[WIDTH]
        cdef idx site, i, j, entry, steps, n_left = 0
        cdef Sparse *whole = &self.parts[0]
        memset(self.tally, 0, sizeof(self.tally))
        for site in range(n_sites):
            # The process is reversible, so the order within a cell does not matter.
            self.tally[min(first[site], second[site]) * WIDTH + max(first[site], second[site])] += 1
        for i in range(self.n_states):
            reached[i] = <uint64_t>1 << i
            partners[i] = 0
            for j in range(i, self.n_states):
                if self.tally[i * WIDTH + j]:
                    partners[i] |= <uint64_t>1 << j
        self.depth = 0
        for steps in range(1, self.n_states):
            n_left = 0
            for i in range(self.n_states):
                wider[i] = reached[i]
                for entry in range(whole.starts[i], whole.starts[i + 1]):
                    wider[i] |= reached[whole.picks[entry]]
                if wider[i] & ~reached[i] & partners[i]:
                    self.depth = steps
                n_left += (partners[i] & ~wider[i]) != 0
            memcpy(reached, wider, sizeof(reached))
            if not n_left:
                break

        self.n_sites, self.n_cells, self.n_unreachable, self.constant = n_sites, 0, 0, 0
        for i in range(self.n_states):
            for j in range(i, self.n_states):
                entry = i * WIDTH + j
                if not self.tally[entry]:
                    continue
                if reached[i] >> j & 1:
                    self.cells[self.n_cells], self.counts[self.n_cells] = entry, self.tally[entry]
                    self.n_cells += 1
                    self.constant += (
                        self.tally[entry] * log(self.frequencies[i] * self.frequencies[j]) / 2
                    )
                else:
                    self.n_unreachable += self.tally[entry]
        self.constant += self.n_unreachable * log(IMPOSSIBLE)

    cdef void set_rates(self, const double *values, idx n_parts) noexcept nogil:
        """Fills the first parts. The whole gets 2 I added, which puts its spectrum in [-2, 2]."""
        cdef idx p, state, entry
        cdef double total, rate
        cdef Sparse *part
        self.fastest = NO_FLUX
        for p in range(n_parts):
            part = &self.parts[p]
            part.flux = NO_FLUX
            for state in range(self.n_states):
                if self.frequencies[state] > 0:
                    total = 0
                    for entry in range(part.starts[state] + 1, part.starts[state + 1]):
                        rate = self.rate(part.changes[entry], values)
                        part.weights[0][entry] = rate * part.balances[entry]
                        total += rate
                    part.weights[0][part.starts[state]] = -total
                    part.flux += self.frequencies[state] * total
                    self.fastest = max(self.fastest, total)
            if p == 0:
                for state in range(self.n_states):
                    if self.frequencies[state] > 0:
                        part.weights[0][part.starts[state]] += self.fastest
            total = 2 / self.fastest
            for entry in range(part.starts[self.n_states]):
                part.weights[0][entry] *= total
                part.weights[1][entry] = -part.weights[0][entry]

    cdef void neutral_fluxes(self, const double *values, double *out) noexcept nogil:
        """The synonymous and the nonsynonymous flux at omega = 1."""
        cdef double neutral[MAX_PARAMETERS]
        cdef idx change
        memcpy(neutral, values, self.n_parameters * sizeof(double))
        neutral[self.omega] = 1
        out[0] = out[1] = NO_FLUX
        for change in range(self.sources.shape[0]):
            out[1 - self.is_synonymous[change]] += (
                self.frequencies[self.sources[change]] * self.rate(change, neutral)
            )
