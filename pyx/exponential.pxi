# Transition matrices exp(Qt) by uniformisation, and their reverse pass.
#
# With mu the largest exit rate, M = I + Q / mu is a stochastic matrix and
# exp(Qt) = sum_k Poisson(k; mu t) M^k. No term is negative, so even the smallest probabilities
# have full relative accuracy, and Q need not be reversible or diagonalisable. The powers of M are
# sparse products shared by all branches, after which a branch costs one matrix sum per term.
#
# Matrices are stored transposed, in padded rows: row j holds P(i -> j) for every i.

cimport cython
from libc.math cimport exp, ldexp
from libc.stdlib cimport qsort
from libc.string cimport memcmp, memcpy, memset

from layout cimport Wanted
from vector cimport MAX_LANES

cdef enum:
    MAX_TERMS = 56  # enough for LONGEST_SERIES
    MAX_SQUARINGS = 48
    GROUP = 6  # matrices summed together: the height of a kernel tile
    BATCH = 48  # matrices that share one pass over the powers
    SLAB = 256  # columns of that pass, few enough to stay in the first-level cache

cdef double LONGEST_SERIES = 12.0  # beyond this mu t, halving and squaring is cheaper
# The first term dropped, against those that make triple changes.
cdef double TOLERANCE = 1e-5 if SINGLE else 1e-12
# Enough to reach every state, also by detours around stops and absent codons.
cdef idx MIN_TERMS = 6 if SINGLE else 8


cdef struct Request:
    double jumps  # mu t, after halving
    idx squarings
    idx number  # among those wanted
    idx offset


cdef int longest_first(const void *a, const void *b) noexcept nogil:
    cdef const Request *x = <const Request *>a
    cdef const Request *y = <const Request *>b
    if x.jumps != y.jumps:
        return 1 if x.jumps < y.jumps else -1
    return 1 if x.offset > y.offset else -1


cdef idx poisson_weights(double jumps, real *weights) noexcept nogil:
    """Fill MAX_TERMS weights of the series, and return how many are needed."""
    cdef double term = exp(-jumps), largest = 0
    cdef idx k = 0
    memset(weights, 0, MAX_TERMS * sizeof(real))
    while k < MAX_TERMS and (k < MIN_TERMS or term > TOLERANCE * largest):
        weights[k] = term
        if k >= 3 and term > largest:
            largest = term
        k += 1
        term *= jumps / k
    # The tail joins the last term, or squaring would magnify the missing probability.
    weights[k - 1] += term / (1 - jumps / (k + 1))
    return k


def compressed_rows(rows, columns, n):
    """Sort entries by row: where each row starts, each entry's column, and its old place."""
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(n + 1))
    return starts.astype(np.intc), columns[order].astype(np.intc), order.astype(np.intc)


@cython.final
cdef class Exponentiator:
    """Exponentiates rate matrices with one pattern of entries. Use one object per thread."""

    cdef const Kernels *kernels
    cdef idx n, width, size, n_rates, n_entries
    cdef double mu
    # The entries of M, off-diagonal ones first, indexed by source state and by target state.
    cdef int[::1] sources
    cdef int[::1] out_starts, out_targets, out_order, in_starts, in_sources, in_order
    cdef double[::1] entries, entry_slopes
    cdef double[::1] rates  # whose first `n_powers` powers are at hand
    cdef idx n_powers
    cdef real[::1] sorted_entries, entry_sums
    cdef real *powers
    cdef real *power_adjoints
    cdef real *squares
    cdef real *spare
    cdef object memory
    cdef idx[::1] row_at
    cdef idx power_at[MAX_TERMS]
    cdef idx slab_at[GROUP]
    cdef idx batch_at[BATCH]
    cdef idx batch_terms[BATCH]
    cdef real weights[BATCH * MAX_TERMS]

    def __init__(self, sources, targets, idx n_states, idx width, idx vector_bytes, allocate):
        self.kernels = widest_kernels(vector_bytes)
        self.n, self.width, self.size = n_states, width, n_states * width
        self.n_rates, self.n_entries = len(sources), len(sources) + n_states
        rows = np.concatenate([sources, np.arange(n_states)])
        columns = np.concatenate([targets, np.arange(n_states)])
        self.sources = rows.astype(np.intc)
        self.out_starts, self.out_targets, self.out_order = compressed_rows(rows, columns, n_states)
        self.in_starts, self.in_sources, self.in_order = compressed_rows(columns, rows, n_states)
        self.entries, self.entry_slopes, self.rates = np.empty((3, self.n_entries))
        self.sorted_entries = allocate(self.n_entries)
        self.entry_sums = allocate(self.n_entries * MAX_LANES)
        self.row_at = np.arange(n_states, dtype=np.intp) * width
        fill_offsets(self.power_at, MAX_TERMS, self.size)
        fill_offsets(self.slab_at, GROUP, SLAB)

        self.memory = allocate((2 * MAX_TERMS + MAX_SQUARINGS + 2) * self.size + GROUP * SLAB)
        cdef real[::1] memory = self.memory
        self.powers = &memory[0]
        self.power_adjoints = self.powers + MAX_TERMS * self.size
        self.squares = self.power_adjoints + MAX_TERMS * self.size
        self.spare = self.squares + MAX_SQUARINGS * self.size
        cdef idx i
        for i in range(n_states):
            self.powers[i * width + i] = 1

    def forward(
        self,
        const double[:, ::1] rates,  # (n_matrices, n_rates)
        const double[::1] times,
        const idx[:, ::1] wanted,  # rows of (matrix, clock, first row in `store`), by matrix
        real[::1] store,  # out
    ):
        self.run_alone(rates, times, wanted, &store[0], NULL, NULL)

    def backward(
        self,
        const double[:, ::1] rates,
        const double[::1] times,
        const idx[:, ::1] wanted,
        real[::1] adjoints,  # of what `forward` stored; overwritten
        double[:, ::1] rate_adjoints,  # updated: a row for each matrix that is wanted
        double[::1] time_adjoints,  # updated: like `wanted`
    ):
        self.run_alone(rates, times, wanted, &adjoints[0], &rate_adjoints[0, 0], &time_adjoints[0])

    cdef run_alone(
        self, const double[:, ::1] rates, const double[::1] times, const idx[:, ::1] wanted,
        real *store, double *rate_adjoints, double *time_adjoints,
    ):
        cdef double[::1] room = np.empty(wanted.shape[0] * sizeof(Request) // sizeof(double) + 1)
        cdef unsigned mode
        with nogil:
            mode = flush_denormals()
            self.run(
                &rates[0, 0], &times[0], <const Wanted *>&wanted[0, 0], wanted.shape[0],
                <Request *>&room[0], store, rate_adjoints, time_adjoints,
            )
            restore_denormals(mode)

    cdef void run(
        self, const double *rates, const double *times, const Wanted *wanted, idx total,
        Request *requests, real *store, double *rate_adjoints, double *time_adjoints,
    ) noexcept nogil:
        """The reverse pass if there are adjoints, and then `store` holds adjoints too."""
        cdef idx first = 0, count, matrix, n_terms
        while first < total:
            matrix = wanted[first].matrix
            self.uniformise(rates + matrix * self.n_rates)
            count = 0
            while first < total and wanted[first].matrix == matrix:
                requests[count] = self.request(times[wanted[first].clock], first, wanted[first].row)
                count += 1
                first += 1
            qsort(requests, count, sizeof(Request), longest_first)
            n_terms = poisson_weights(requests[0].jumps, self.weights)
            self.raise_powers(n_terms)
            if rate_adjoints == NULL:
                self.sum_series(requests, count, store)
            else:
                self.reverse_series(requests, count, store, time_adjoints)
                self.reverse_powers(n_terms, rate_adjoints)
                rate_adjoints += self.n_rates

    cdef void blend(
        self, idx n_parts, const double *weights, const real *parts, real *out
    ) noexcept nogil:
        """The weighted sum of matrices that lie one after another."""
        cdef idx part
        for part in range(n_parts):
            self.weights[part] = weights[part]
        self.kernels.multiply(
            1, n_parts, self.size, self.weights, 0, 1, parts, self.power_at, out, self.power_at,
            False,
        )

    cdef void reverse_blend(
        self, idx n_parts, const double *weights, const real *parts, const real *adjoint,
        real *part_adjoints, double *weight_adjoints,
    ) noexcept nogil:
        cdef idx part
        for part in range(n_parts):
            self.weights[part] = weights[part]
            weight_adjoints[part] += self.kernels.dot(self.size, adjoint, parts + part * self.size)
        self.kernels.multiply(
            n_parts, 1, self.size, self.weights, 1, 0, adjoint, self.power_at, part_adjoints,
            self.power_at, False,
        )

    cdef Request request(self, double time, idx number, idx row) noexcept nogil:
        cdef Request request = Request(self.mu * time, 0, number, row * self.width)
        while request.jumps > LONGEST_SERIES and request.squarings < MAX_SQUARINGS:
            request.jumps /= 2
            request.squarings += 1
        # Long at equilibrium by then.
        request.jumps = min(request.jumps, LONGEST_SERIES)
        return request

    cdef void uniformise(self, const double *rates) noexcept nogil:
        cdef double *exits = &self.entries[self.n_rates]
        cdef idx e
        if self.n_powers and not memcmp(rates, &self.rates[0], self.n_rates * sizeof(double)):
            return
        memcpy(&self.rates[0], rates, self.n_rates * sizeof(double))
        self.n_powers = 1
        memset(exits, 0, self.n * sizeof(double))
        for e in range(self.n_rates):
            exits[self.sources[e]] += rates[e]
        self.mu = 1e-30
        for e in range(self.n):
            self.mu = max(self.mu, exits[e])
        for e in range(self.n_rates):
            self.entries[e] = rates[e] / self.mu
        for e in range(self.n):
            exits[e] = (self.mu - exits[e]) / self.mu

    cdef void raise_powers(self, idx n_terms) noexcept nogil:
        cdef idx e, k
        if n_terms <= self.n_powers:
            return
        for e in range(self.n_entries):
            self.sorted_entries[e] = self.entries[self.in_order[e]]
        for k in range(self.n_powers, n_terms):
            self.kernels.combine(
                self.n, self.width, &self.in_starts[0], &self.in_sources[0],
                &self.sorted_entries[0], self.powers + (k - 1) * self.size,
                self.powers + k * self.size, False,
            )
        self.n_powers = n_terms

    cdef idx load_batch(self, const Request *requests, idx remaining) noexcept nogil:
        cdef idx i, count = min(remaining, <idx>BATCH)
        for i in range(count):
            self.batch_at[i] = requests[i].offset
            self.batch_terms[i] = poisson_weights(requests[i].jumps, self.weights + i * MAX_TERMS)
        return count

    cdef void product(
        self, const real *a, bint transposed, const real *b, real *out, bint add
    ) noexcept nogil:
        self.kernels.multiply(
            self.n, self.n, self.width, a, 1 if transposed else self.width,
            self.width if transposed else 1, b, &self.row_at[0], out, &self.row_at[0], add,
        )

    cdef void square(self, const real *matrix, real *out) noexcept nogil:
        """Each squaring would double the probability that rounding has lost or gained."""
        cdef real *totals = self.spare + 2 * self.size
        cdef idx i, j, width = self.width
        self.product(matrix, False, matrix, out, False)
        memset(totals, 0, width * sizeof(real))
        for j in range(self.n):
            for i in range(width):
                totals[i] += out[j * width + i]
        for i in range(self.n):
            totals[i] = 1 / totals[i]
        for j in range(self.n):
            for i in range(width):
                out[j * width + i] *= totals[i]

    cdef void sum_series(self, const Request *requests, idx total, real *store) noexcept nogil:
        cdef idx first = 0, count, column, i, _
        cdef real *matrix
        while first < total:
            count = self.load_batch(requests + first, total - first)
            for column from 0 <= column < self.size by SLAB:
                for i from 0 <= i < count by GROUP:
                    self.kernels.multiply(
                        min(count - i, <idx>GROUP), self.batch_terms[i],
                        min(self.size - column, <idx>SLAB), self.weights + i * MAX_TERMS,
                        MAX_TERMS, 1, self.powers + column, self.power_at, store + column,
                        self.batch_at + i, False,
                    )
            first += count
        for i in range(total):
            matrix = store + requests[i].offset
            for _ in range(requests[i].squarings):
                self.square(matrix, self.spare)
                memcpy(matrix, self.spare, self.size * sizeof(real))

    cdef void reverse_squarings(self, const Request *request, real *adjoint) noexcept nogil:
        """Turn the adjoint of a squared matrix into that of the series it was squared from."""
        cdef idx s, n_terms = poisson_weights(request.jumps, self.weights)
        cdef real *square
        cdef real *flipped = self.spare
        cdef real *earlier = self.spare + self.size
        self.kernels.multiply(
            1, n_terms, self.size, self.weights, 0, 1, self.powers, self.power_at,
            self.squares, self.power_at, False,
        )
        for s in range(request.squarings - 1):
            self.square(self.squares + s * self.size, self.squares + (s + 1) * self.size)
        memset(flipped, 0, self.size * sizeof(real))
        for s in reversed(range(request.squarings)):
            square = self.squares + s * self.size
            transpose(self.n, self.width, square, flipped)
            self.product(adjoint, False, flipped, earlier, False)
            self.product(square, True, adjoint, earlier, True)
            self.centre(earlier, square, adjoint)

    cdef void centre(self, const real *adjoint, const real *matrix, real *out) noexcept nogil:
        """Drop the slope in each state's total probability, which is fixed but drowns the rest."""
        cdef real *means = self.spare + 2 * self.size
        cdef idx i, j, width = self.width
        memset(means, 0, width * sizeof(real))
        for j in range(self.n):
            for i in range(width):
                means[i] += adjoint[j * width + i] * matrix[j * width + i]
        for j in range(self.n):
            for i in range(width):
                out[j * width + i] = adjoint[j * width + i] - means[i]

    cdef void reverse_series(
        self, const Request *requests, idx total, real *adjoints, double *time_adjoints
    ) noexcept nogil:
        cdef real slopes[BATCH * MAX_TERMS]
        cdef double sums[BATCH]
        cdef idx first = 0, count, column, width, height, i, j, k
        for i in range(total):
            if requests[i].squarings:
                self.reverse_squarings(requests + i, adjoints + requests[i].offset)
        while first < total:
            count = self.load_batch(requests + first, total - first)
            for i in range(count):
                sums[i] = 0
                j = i * MAX_TERMS
                slopes[j] = -self.weights[j]
                for k in range(j + 1, j + MAX_TERMS):
                    slopes[k] = self.weights[k - 1] - self.weights[k]
                # The last term stands for the whole tail, which loses nothing as t grows.
                k = j + self.batch_terms[i]
                slopes[k - 1] = self.weights[k - 2]
                if k < j + MAX_TERMS:
                    slopes[k] = 0
            for column from 0 <= column < self.size by SLAB:
                width = min(self.size - column, <idx>SLAB)
                for i from 0 <= i < count by GROUP:
                    height = min(count - i, <idx>GROUP)
                    self.kernels.multiply(
                        height, self.batch_terms[i], width, slopes + i * MAX_TERMS, MAX_TERMS, 1,
                        self.powers + column, self.power_at, self.spare, self.slab_at, False,
                    )
                    for j in range(height):
                        sums[i + j] += self.kernels.dot(
                            width, self.spare + j * SLAB, adjoints + self.batch_at[i + j] + column
                        )
                # Only the longest branches reach the last terms.
                j = count
                for k from 0 <= k < self.batch_terms[0] by GROUP:
                    while self.batch_terms[j - 1] <= k:
                        j -= 1
                    self.kernels.multiply(
                        min(self.batch_terms[0] - k, <idx>GROUP), j, width, self.weights + k, 1,
                        MAX_TERMS, adjoints + column, self.batch_at, self.power_adjoints + column,
                        self.power_at + k, first > 0,
                    )
            for i in range(count):
                time_adjoints[requests[first + i].number] += ldexp(
                    self.mu * sums[i], -requests[first + i].squarings
                )
            first += count

    cdef void reverse_powers(self, idx n_terms, double *rate_adjoints) noexcept nogil:
        cdef idx e, k, lanes = self.kernels.lanes
        cdef double total
        memset(&self.entry_sums[0], 0, self.n_entries * lanes * sizeof(real))
        for e in range(self.n_entries):
            self.sorted_entries[e] = self.entries[self.out_order[e]]
        for k in reversed(range(1, n_terms)):
            self.kernels.sample(
                self.n, self.width, &self.out_starts[0], &self.out_targets[0],
                self.powers + (k - 1) * self.size, self.power_adjoints + k * self.size,
                &self.entry_sums[0],
            )
            if k > 1:
                self.kernels.combine(
                    self.n, self.width, &self.out_starts[0], &self.out_targets[0],
                    &self.sorted_entries[0], self.power_adjoints + k * self.size,
                    self.power_adjoints + (k - 1) * self.size, True,
                )
        for e in range(self.n_entries):
            total = 0
            for k in range(lanes):
                total += self.entry_sums[e * lanes + k]
            self.entry_slopes[self.out_order[e]] = total / self.mu
        # A rate also leaves the diagonal of its row.
        for e in range(self.n_rates):
            rate_adjoints[e] += (
                self.entry_slopes[e] - self.entry_slopes[self.n_rates + self.sources[e]]
            )
