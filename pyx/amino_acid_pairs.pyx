"""Distances between pairs of amino-acid sequences.

The symmetrised transition matrix is a sum of fixed matrices with weights that depend on time: over
eigenvectors, or over powers of the uniformised chain, which cost less for a matrix used once.
"""

import numpy as np

from libc.math cimport NAN, exp, fabs, fmax, fmin, log1p, sqrt
from libc.string cimport memset

from vector cimport Kernels, fill_offsets, idx, widest_kernels

cdef enum:
    N = 20
    TRIANGLE = 216  # the 210 pairs of states, padded for any vector
    SQUARE = 480  # N padded rows at their widest
    MOST_POWERS = 100  # about the price of the eigenvectors
    MOST_STEPS = 100

cdef double NOISE = 1e-15  # a sum over eigenvectors that is smaller is lost in rounding
cdef double TAIL = 1e-8  # the weight of the powers that are left out
cdef double SETTLED = 2e-3  # a relative step; what it leaves is about its cube


cdef struct Pair:
    # The kinds of column that occur.
    idx n_cells
    idx cells[TRIANGLE]
    double counts[TRIANGLE]
    double raw  # the share of sites that differ


cdef struct Series:
    const Kernels *kernels
    double shape  # of continuous gamma rates; 0 for none
    const double *values  # the eigenvalues, or NULL for powers
    double speed  # of the uniformised chain
    idx n_terms, n_ready, size, width  # a term has `size` cells; a power has rows of `width`
    double *terms
    idx term_at[MOST_POWERS]
    idx row_at[N]
    double weights[4][MOST_POWERS]  # and their three derivatives in log time


def differences(const unsigned char[:, ::1] codes, idx sequence):
    """The number of sites at which `sequence` differs from each sequence before it."""
    result = np.empty(sequence)
    cdef double[::1] out = result
    cdef idx other, site, n_sites = codes.shape[1]
    cdef const unsigned char *own = &codes[sequence, 0]
    cdef const unsigned char *theirs
    cdef unsigned int count
    with nogil:
        for other in range(sequence):
            theirs, count = &codes[other, 0], 0
            for site in range(n_sites):
                count += own[site] != theirs[site]
            out[other] = count
    return result


def by_eigenvectors(
    const unsigned char[::1] own,  # (n_sites,), states
    const unsigned char[:, ::1] others,  # (n_others, n_sites)
    const double[:, ::1] values,  # (1 or n_others, N), of the symmetrised rate matrix
    const double[:, :, ::1] vectors,  # (1 or n_others, N, N), in columns
    double shape,
    double longest,
):
    """The likeliest time from `own` to each of the others, from their raw distance up."""
    result = np.empty(len(others))
    cdef double[::1] out = result
    cdef double[:, ::1] terms = np.zeros((N, TRIANGLE))
    cdef Pair pair
    cdef Series series
    cdef idx other, i, j, k
    series.kernels, series.shape, series.terms = widest_kernels(64), shape, &terms[0, 0]
    series.n_terms, series.size = N, TRIANGLE
    fill_offsets(series.term_at, N, TRIANGLE)
    for i in range(N):
        series.row_at[i] = i * (i + 1) // 2
    with nogil:
        for other in range(others.shape[0]):
            if other < values.shape[0]:
                series.values = &values[other, 0]
                for i in range(N):
                    for j in range(i + 1):
                        for k in range(N):
                            terms[k, series.row_at[i] + j] = (
                                vectors[other, i, k] * vectors[other, j, k]
                            )
            tabulate(&own[0], &others[other, 0], own.shape[0], series.row_at, &pair)
            out[other] = summit(&pair, &series, longest)
    return result


def by_powers(
    const unsigned char[::1] own,
    const unsigned char[:, ::1] others,
    const double[:, ::1] exchange,  # (N, N), with 0 on the diagonal
    const double[:, ::1] frequencies,  # (n_others, N)
    double shape,
    double longest,
):
    """The same, with NaN where too many powers would be needed."""
    result = np.empty(len(others))
    cdef double[::1] out = result
    cdef double[::1] terms = np.zeros(MOST_POWERS * SQUARE)
    cdef Pair pair
    cdef Series series
    cdef idx other, i
    series.kernels, series.shape, series.terms = widest_kernels(64), shape, &terms[0]
    series.values = NULL
    series.width = (N + series.kernels.lanes - 1) // series.kernels.lanes * series.kernels.lanes
    series.size = N * series.width
    fill_offsets(series.term_at, MOST_POWERS, series.size)
    fill_offsets(series.row_at, N, series.width)
    for i in range(N):
        terms[series.row_at[i] + i] = 1
    with nogil:
        for other in range(others.shape[0]):
            uniformise(&exchange[0, 0], &frequencies[other, 0], &series)
            tabulate(&own[0], &others[other, 0], own.shape[0], series.row_at, &pair)
            out[other] = summit(&pair, &series, longest)
    return result


cdef void uniformise(const double *exchange, const double *pi, Series *series) noexcept nogil:
    """Writes the first power, for one change in a unit of time."""
    cdef double roots[N]
    cdef double exits[N]
    cdef double *row
    cdef double fastest = 1e-30, mean = 1e-30, factor
    cdef idx i, j
    memset(exits, 0, sizeof(exits))
    for j in range(N):
        roots[j] = sqrt(pi[j])
        for i in range(N):
            exits[i] += exchange[N * j + i] * pi[j]
    for i in range(N):
        exits[i] *= pi[i] > 0
        mean += pi[i] * exits[i]
        if exits[i] > fastest:
            fastest = exits[i]
    for i in range(N):
        row, factor = series.terms + series.size + series.row_at[i], roots[i] / fastest
        for j in range(N):
            row[j] = factor * exchange[N * i + j] * roots[j]
        row[i] = 1 - exits[i] / fastest
    series.speed, series.n_ready = fastest / mean, 2


cdef void tabulate(
    const unsigned char *first,
    const unsigned char *second,
    idx n_sites,
    const idx *row_at,
    Pair *pair,  # written
) noexcept nogil:
    cdef int table[N][N]
    cdef idx site, i, j, n = 0, n_same = 0
    cdef int count
    memset(table, 0, sizeof(table))
    for site in range(n_sites):
        table[first[site]][second[site]] += 1
    for i in range(N):
        n_same += table[i][i]
        for j in range(i + 1):
            count = table[i][j] + (table[j][i] if j < i else 0)
            # Written always and kept if counted, since a branch here cannot be predicted.
            pair.cells[n], pair.counts[n] = row_at[i] + j, count
            n += count > 0
    pair.n_cells, pair.raw = n, (n_sites - n_same) / <double> n_sites


cdef double summit(const Pair *pair, Series *series, double highest) noexcept nogil:
    """Halley's method in log time, inside a bracket that the signs of the slope narrow."""
    cdef double lowest = pair.raw, shape = series.shape
    cdef double low = lowest, high = highest, slope, bend, twist, step, following
    cdef double time = -log1p(-fmin(lowest, 0.9) / 0.93)
    cdef bint tried_low = False, tried_high = False
    cdef int _
    if lowest == 0:
        return 0
    if shape:
        time = shape * (exp(fmin(time / shape, 30)) - 1)
    time = fmin(fmax(time, low), high)
    for _ in range(MOST_STEPS):
        if series.values:
            weigh_eigenvalues(series, time)
        elif not weigh_powers(series, time):
            return NAN
        slopes(pair, series, &slope, &bend, &twist)
        if slope > 0:
            low, tried_low = time, True
        else:
            high, tried_high = time, True
        if high - low < 1e-9 * high:
            break
        step = 1 if slope > 0 else -1
        if bend < 0:
            step = -slope / bend
            step /= 1 + fmin(fmax(step * twist / (2 * bend), -0.5), 1)
            step = fmin(fmax(step, -1), 1)
        following = time * exp(step)
        if following < low:
            following = sqrt(low * high) if tried_low else low
        elif following > high:
            following = sqrt(low * high) if tried_high else high
        elif fabs(step) < SETTLED:
            return following
        time = following
    return time


cdef void weigh_eigenvalues(Series *series, double time) noexcept nogil:
    cdef double x, bend, weight, shape = series.shape, spread = 1 / shape if shape else 0
    cdef idx k
    for k in range(N):
        x = series.values[k] * time if series.values[k] < 0 else 0
        weight = exp(-shape * log1p(-x * spread) if shape else x)
        x /= 1 - x * spread
        bend = x * (1 + x * spread)
        set_weight(series, k, weight, x, bend, bend * (1 + 2 * x * spread))


cdef inline void set_weight(
    Series *series, idx k, double weight, double slope, double bend, double twist
) noexcept nogil:
    """From the derivatives of its logarithm."""
    series.weights[0][k] = weight
    series.weights[1][k] = weight * slope
    series.weights[2][k] = weight * (slope * slope + bend)
    series.weights[3][k] = weight * (slope * (slope * slope + 3 * bend) + twist)


cdef bint weigh_powers(Series *series, double time) noexcept nogil:
    """The number of jumps is Poisson, or negative binomial under gamma rates."""
    cdef double shape = series.shape, spread = 1 / shape if shape else 0
    cdef double mean = series.speed * time, damping = 1 / (1 + mean * spread), left = 1, bend
    cdef double weight = exp(-shape * log1p(mean * spread) if shape else -mean)
    cdef idx k = 0
    # Between near sequences, a pair that is several steps apart needs more than the tail says.
    while left > TAIL or k < 7:
        if k == MOST_POWERS:
            return False
        bend = -mean * (1 + k * spread) * damping * damping
        set_weight(series, k, weight, (k - mean) * damping, bend, bend * (2 * damping - 1))
        left -= weight
        weight *= mean * damping * (1 + k * spread) / (k + 1)
        k += 1
    series.n_terms = k
    for k in range(series.n_ready, series.n_terms):
        series.kernels.multiply(
            N, N, series.width, series.terms + series.size, series.width, 1,
            series.terms + series.term_at[k - 1], series.row_at,
            series.terms + series.term_at[k], series.row_at, False,
        )
        series.n_ready = k + 1
    return True


cdef void slopes(
    const Pair *pair, Series *series, double *slope, double *bend, double *twist
) noexcept nogil:
    """The first three derivatives of lnL in log time."""
    cdef double sums[4][SQUARE]
    cdef idx sum_at[4]
    cdef double ratio, second, inverse, total = 0, curve = 0, third = 0
    cdef idx n, cell
    fill_offsets(sum_at, 4, SQUARE)
    series.kernels.multiply(
        4, series.n_terms, series.size, &series.weights[0][0], MOST_POWERS, 1,
        series.terms, series.term_at, &sums[0][0], sum_at, False,
    )
    for n in range(pair.n_cells):
        cell = pair.cells[n]
        if sums[0][cell] < NOISE:
            total += pair.counts[n]  # as for one change
            continue
        inverse = 1 / sums[0][cell]
        ratio = sums[1][cell] * inverse
        total += pair.counts[n] * ratio
        second = sums[2][cell] * inverse - ratio * ratio
        curve += pair.counts[n] * second
        third += pair.counts[n] * (sums[3][cell] * inverse - ratio * (ratio * ratio + 3 * second))
    slope[0], bend[0], twist[0] = total, curve, third
