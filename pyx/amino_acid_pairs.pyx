"""Distances between pairs of amino-acid sequences.

Under one rate matrix, each site's share in the slope of lnL is a tabulated polynomial in log time,
so a pair costs a sum over the sites that differ. That root is the start for a pair that has a
matrix of its own.
"""

import numpy as np

from libc.math cimport NAN, exp, fabs, isnan, log, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memset

from vector cimport Kernels, fill_offsets, idx, widest_kernels

cdef enum:
    N = 20
    N_PLANES = 5  # the bits of a state
    TERMS = 8  # of a polynomial
    MOST_WINDOWS = 5

cdef double NOISE = 1e-15  # a sum over eigenvectors that is smaller is lost in rounding
cdef double REACH = 0.25  # of a window, to each side in log time
cdef double SPACING = 0.25
N_TERMS, LEAST_CHANCE, WINDOW_REACH, WINDOW_SPACING = TERMS, NOISE, REACH, SPACING

include "amino_acid_series.pxi"
include "amino_acid_climb.pxi"

cdef unsigned short[N * N] LOWER_PLACE  # of an entry in a matrix, or of its mirror image
for one, another in np.ndindex(N, N):
    LOWER_PLACE[N * one + another] = N * max(one, another) + min(one, another)

# Each shift of a de Bruijn sequence has its own top six bits.
cdef uint64_t DE_BRUIJN = 0x03F79D71B4CB0A89
cdef unsigned char[64] SHIFT_OF
cdef int shift
for shift in range(64):
    SHIFT_OF[(DE_BRUIJN << shift) >> 58] = shift


cdef inline idx lowest_bit(uint64_t bits) noexcept nogil:
    return SHIFT_OF[(DE_BRUIJN * (bits & ~(bits - 1))) >> 58]


cdef struct Pair:
    idx own, other, n_changes
    int *changes  # N times the own state plus the other's, at each site that differs


def differences(const unsigned char[:, ::1] codes, idx sequence):
    """The number of sites at which `sequence` differs from each sequence before it."""
    result = np.zeros(sequence)
    cdef double[::1] out = result
    cdef idx other, block, site, n_sites = codes.shape[1]
    cdef const unsigned char *own = &codes[sequence, 0]
    cdef const unsigned char *theirs
    cdef unsigned char count  # as narrow as the codes, which makes the most of a vector
    with nogil:
        for other in range(sequence):
            theirs = &codes[other, 0]
            for block in range(0, n_sites, 240):
                count = 0
                for site in range(block, min(block + 240, n_sites)):
                    count += own[site] != theirs[site]
                out[other] += count
    return result


cdef class Pairs:
    """Each method gives the likeliest times from a sequence, from their raw distance up."""

    cdef const unsigned char[:, ::1] states  # (n_sequences, n_sites)
    cdef const uint64_t[:, :, ::1] planes  # (n_sequences, n_words, N_PLANES)
    cdef const double[:, ::1] counts  # (n_sequences, N)
    # (n_windows, N * N, TERMS): what a change adds to the slope, over no change
    cdef const double[:, :, ::1] changed
    cdef const double[:, :, ::1] unchanged  # (n_sequences, n_windows, TERMS): against itself
    cdef const double[::1] starts  # log time, for each number of changes
    cdef double first_centre, latest_start, shape, longest

    def __init__(self, states, counts, table, double shape, double longest):
        self.states, self.counts, self.shape, self.longest = states, counts, shape, longest
        padded = np.pad(states, ((0, 0), (0, -states.shape[1] % 64)))
        planes = [np.packbits(padded & (1 << bit), 1, "little") for bit in range(N_PLANES)]
        self.planes = np.stack([plane.view("<u8") for plane in planes], axis=2)
        same = table.slopes[:, range(N), range(N)]
        self.changed = np.ascontiguousarray(table.slopes - same[:, :, None]).reshape(
            -1, N * N, TERMS
        )
        self.unchanged = np.ascontiguousarray(np.tensordot(counts, same, (1, 1)))
        self.starts, self.first_centre = table.starts, table.first_centre
        self.latest_start = exp(table.starts.max())

    def with_spectra(
        self,
        idx own,
        const idx[::1] others,
        const double[:, ::1] values,  # (n_others, N), or one row for the table's own matrix
        const double[:, :, ::1] vectors,  # (n_others or 1, N, N), in columns
        bint is_shared,
    ):
        result = np.empty(len(others))
        cdef double[::1] out = result
        cdef int[::1] changes = np.empty(self.states.shape[1], np.intc)
        cdef Pair pair = Pair(own, 0, 0, &changes[0])
        room = np.empty(sizeof(Series) + 64, np.uint8)
        cdef Series *series = series_in(room, self.shape)
        cdef idx n, which
        cdef bint is_exact
        with nogil:
            for n in range(others.shape[0]):
                self.compare(&pair, others[n])
                out[n], which = self.look_up(&pair, &is_exact), 0 if is_shared else n
                if not (is_shared and is_exact):
                    self.list_cells(&pair, series)
                    set_spectrum(series, &values[which, 0], &vectors[which, 0, 0])
                    out[n] = self.climb(&pair, series, out[n])
        return result

    def with_own_frequencies(self, idx own, rates, weights):
        """To the sequences before it; NaN where it takes eigenvectors to be accurate."""
        result = np.empty(own)
        cdef double[::1] out = result
        cdef int[::1] changes = np.empty(self.states.shape[1], np.intc)
        cdef Pair pair = Pair(own, 0, 0, &changes[0])
        room = np.empty(sizeof(Series) + 64, np.uint8)
        cdef Series *series = series_in(room, self.shape)
        cdef const double[:, ::1] exchange = rates.exchange, exit_sums = rates.exit_sums
        cdef const double[::1] margins = rates.margins
        cdef const double[:, :, ::1] polynomials = weights.polynomials
        cdef const double[:, ::1] errors = weights.errors, to_terms = weights.to_terms
        series.polynomials, series.errors = &polynomials[0, 0, 0], &errors[0, 0]
        series.to_terms = &to_terms[0, 0]
        series.first_centre, series.n_windows = weights.first_centre, len(errors)
        cdef double frequencies[N]
        cdef double exits[N]
        cdef idx other
        cdef bint is_exact
        with nogil:
            for other in range(own):
                self.compare(&pair, other)
                self.list_cells(&pair, series)
                self.pool(&pair, &self.counts[0, 0], frequencies)
                self.pool(&pair, &exit_sums[0, 0], exits)
                set_matrix(series, &exchange[0, 0], frequencies, exits, &margins[0])
                out[other] = self.climb(&pair, series, self.look_up(&pair, &is_exact))
        return result

    def with_equal_input(self, idx own):
        """The same for equal exchangeabilities, which leave one eigenvalue and one change."""
        result = np.empty(own)
        cdef double[::1] out = result
        cdef int[::1] changes = np.empty(self.states.shape[1], np.intc)
        cdef Pair pair = Pair(own, 0, 0, &changes[0])
        room = np.empty(sizeof(Series) + 64, np.uint8)
        cdef Series *series = series_in(room, self.shape)
        cdef double frequencies[N]
        cdef double value, spread
        cdef idx other, i
        with nogil:
            series.values, series.n_terms, series.n_cells = &value, 1, whole_vectors(N + 1)
            for i in range(N, series.n_cells):
                series.terms[0][i], series.counts[i] = -1, 0
            for other in range(own):
                self.compare(&pair, other)
                self.pool(&pair, &self.counts[0, 0], frequencies)
                self.count_unchanged(&pair, series.counts)
                spread = 1e-30
                for i in range(N):
                    series.terms[0][i] = 1 - frequencies[i]
                    spread += frequencies[i] * (1 - frequencies[i])
                value, series.counts[N] = -1 / spread, pair.n_changes
                out[other] = self.climb(&pair, series, exp(self.starts[pair.n_changes]))
        return result

    cdef void pool(self, const Pair *pair, const double *sums, double *means) noexcept nogil:
        """The mean for a site of the pair, from N sums over the sites of each sequence."""
        cdef double share = 0.5 / self.states.shape[1]
        cdef idx i
        for i in range(N):
            means[i] = (sums[N * pair.own + i] + sums[N * pair.other + i]) * share

    cdef void compare(self, Pair *pair, idx other) noexcept nogil:
        cdef const unsigned char *first = &self.states[pair.own, 0]
        cdef const unsigned char *second = &self.states[other, 0]
        cdef idx word, plane, site, n = 0
        cdef uint64_t bits
        for word in range(self.planes.shape[1]):
            bits = 0
            for plane in range(N_PLANES):
                bits |= self.planes[pair.own, word, plane] ^ self.planes[other, word, plane]
            while bits:
                site = 64 * word + lowest_bit(bits)
                pair.changes[n] = N * first[site] + second[site]
                n, bits = n + 1, bits & (bits - 1)
        pair.other, pair.n_changes = other, n

    cdef double look_up(self, const Pair *pair, bint *is_exact) noexcept nogil:
        """The root of the tabulated slope, or else a start from which to find it."""
        cdef double sums[TERMS]
        cdef const double *row
        cdef double place = self.starts[pair.n_changes], centre, x, bend, time
        cdef idx window, n, k, _, last = self.changed.shape[0] - 1
        is_exact[0] = pair.n_changes == 0
        if is_exact[0]:
            return 0
        for _ in range(MOST_WINDOWS):
            window = min(max(<idx>((place - self.first_centre) / SPACING + 0.5), 0), last)
            centre = self.first_centre + window * SPACING
            for k in range(TERMS):
                sums[k] = self.unchanged[pair.own, window, k]
            for n in range(pair.n_changes):
                row = &self.changed[window, pair.changes[n], 0]
                for k in range(TERMS):
                    sums[k] += row[k]
            x = root(sums, &bend)
            place = centre + REACH * x
            if fabs(x) <= 1:
                # The last Chebyshev coefficient is well above the error of the polynomial.
                is_exact[0] = fabs(sums[TERMS - 1]) / 2.0 ** (TERMS - 2) * REACH < -1e-7 * bend
                break
        time = max(exp(place), pair.n_changes / <double>self.states.shape[1])
        return min(time, self.longest)

    cdef void count_unchanged(self, const Pair *pair, double *counts) noexcept nogil:
        cdef int lost[N]
        cdef idx n
        memset(lost, 0, sizeof(lost))
        for n in range(pair.n_changes):
            lost[<unsigned>pair.changes[n] // N] += 1
        for n in range(N):
            counts[n] = self.counts[pair.own, n] - lost[n]

    cdef void list_cells(self, const Pair *pair, Series *series) noexcept nogil:
        cdef unsigned char cell_of[N * N]  # 0 until the change is met
        cdef idx n, cell, n_cells = N
        cdef unsigned place
        cdef bint is_new
        memset(cell_of, 0, sizeof(cell_of))
        memset(series.counts, 0, min(N + LANES + pair.n_changes, CELLS) * sizeof(double))
        for n in range(pair.n_changes):
            place = LOWER_PLACE[pair.changes[n]]
            cell = cell_of[place]
            is_new = cell == 0
            cell += is_new * n_cells  # a branch here would be unpredictable
            n_cells += is_new
            cell_of[place], series.places[cell] = cell, place
            series.counts[cell] += 1
        series.n_cells = whole_vectors(n_cells)
        for cell in range(n_cells, series.n_cells):
            series.places[cell] = 0
        self.count_unchanged(pair, series.counts)

    cdef double climb(self, const Pair *pair, Series *series, double start) noexcept nogil:
        cdef double raw = pair.n_changes / <double>self.states.shape[1]
        # On the plateau of saturation, a start could lie beyond a dip from the nearest peak.
        start = min(start, self.latest_start)
        # What `slopes_at` commonly comes to ask, so that it seldom has to try twice.
        cdef double tolerance = TRUNCATION * raw * sqrt(pair.n_changes) / 25
        return summit(series, start, raw, self.longest, tolerance) if raw else 0


cdef inline double root(const double *terms, double *bend) noexcept nogil:
    """Where a polynomial falls through 0, by Newton's method; or a step out of [-1, 1]."""
    cdef double x = 0, value = terms[0], slope = terms[1], step
    cdef idx k, _
    for _ in range(MOST_STEPS):
        if not slope < 0:
            break
        step = -value / slope
        x += step
        if fabs(x) > 1 or fabs(step) < 1e-4:
            bend[0] = slope
            return min(max(x, -4), 4)
        value, slope = terms[TERMS - 1], 0
        for k in range(TERMS - 2, -1, -1):
            value, slope = value * x + terms[k], slope * x + value
    return 2 if value > 0 else -2
