"""Distances between pairs of amino-acid sequences."""

import numpy as np

from libc.math cimport exp, fabs, fmax, fmin, log1p, sqrt
from libc.string cimport memset

ctypedef Py_ssize_t idx

cdef enum:
    N = 20
    N_CELLS = 210  # pairs of states, in either order
    MOST_STEPS = 100

cdef double NOISE = 1e-15  # a sum over eigenvectors that is smaller is lost in rounding
cdef double SETTLED = 1e-4  # a relative Newton step; what it leaves is about its square


cdef struct Pair:
    # The kinds of column that occur.
    idx n_cells
    double counts[N_CELLS]
    double terms[N][N_CELLS]  # each eigenvector's part in a cell's probability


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


def distances(
    const unsigned char[:, ::1] states,  # (n_sequences, n_sites), without gaps
    idx sequence,
    const double[:, ::1] values,  # (1 or sequence, N), eigenvalues of the symmetrised rate matrix
    const double[:, :, ::1] vectors,  # (1 or sequence, N, N), its eigenvectors in columns
    double shape,  # of continuous gamma rates; 0 for none
    double longest,
):
    """The likeliest time from `sequence` to each before it, from their raw distance up."""
    result = np.empty(sequence)
    cdef double[::1] out = result
    cdef Pair pair
    cdef idx other, matrix, n_sites = states.shape[1]
    cdef double raw
    with nogil:
        for other in range(sequence):
            matrix = other if values.shape[0] > 1 else 0
            raw = tabulate(
                &states[sequence, 0], &states[other, 0], n_sites, &vectors[matrix, 0, 0], &pair
            )
            out[other] = summit(&pair, &values[matrix, 0], shape, raw, longest) if raw else 0
    return result


cdef double tabulate(
    const unsigned char *first,
    const unsigned char *second,
    idx n_sites,
    const double *vectors,
    Pair *pair,  # written
) noexcept nogil:
    """Returns the share of sites that differ."""
    cdef int table[N][N]
    cdef idx rows[N_CELLS + 1]
    cdef idx columns[N_CELLS + 1]
    cdef idx site, i, j, k, cell, n = 0, n_same = 0
    cdef int count
    memset(table, 0, sizeof(table))
    for site in range(n_sites):
        table[first[site]][second[site]] += 1
    for i in range(N):
        n_same += table[i][i]
        for j in range(i + 1):
            count = table[i][j] + (table[j][i] if j < i else 0)
            # Written always and kept if counted, since a branch here cannot be predicted.
            rows[n], columns[n], pair.counts[n] = N * i, N * j, count
            n += count > 0
    pair.n_cells = n
    for cell in range(n):
        for k in range(N):
            pair.terms[k][cell] = vectors[rows[cell] + k] * vectors[columns[cell] + k]
    return (n_sites - n_same) / <double> n_sites


cdef double summit(
    const Pair *pair, const double *values, double shape, double lowest, double highest
) noexcept nogil:
    """Newton's method in log time, inside a bracket that the signs of the slope narrow."""
    cdef double low = lowest, high = highest, slope, bend, step, following
    cdef double time = -log1p(-fmin(lowest, 0.9) / 0.93)
    cdef bint tried_low = False, tried_high = False
    cdef int _
    if shape:
        time = shape * (exp(fmin(time / shape, 30)) - 1)
    time = fmin(fmax(time, low), high)
    for _ in range(MOST_STEPS):
        slopes(pair, values, shape, time, &slope, &bend)
        if slope > 0:
            low, tried_low = time, True
        else:
            high, tried_high = time, True
        if high - low < 1e-9 * high:
            break
        step = fmin(fmax(-slope / bend, -1), 1) if bend < 0 else (1 if slope > 0 else -1)
        following = time * exp(step)
        if following < low:
            following = sqrt(low * high) if tried_low else low
        elif following > high:
            following = sqrt(low * high) if tried_high else high
        elif fabs(step) < SETTLED:
            return following
        time = following
    return time


cdef void slopes(
    const Pair *pair, const double *values, double shape, double time, double *slope, double *bend
) noexcept nogil:
    """The first two derivatives of lnL in log time."""
    cdef double chances[N_CELLS]
    cdef double firsts[N_CELLS]
    cdef double seconds[N_CELLS]
    cdef double level[N]
    cdef double first[N]
    cdef double second[N]
    cdef double x, ratio, inverse, a, b, c, d, total = 0, curve = 0
    cdef idx k, cell, n = pair.n_cells
    for k in range(N):
        x = fmin(values[k], 0) * time
        if shape:
            level[k] = exp(-shape * log1p(-x / shape))
            x /= 1 - x / shape
            second[k] = level[k] * x * (1 + x + x / shape)
        else:
            level[k] = exp(x)
            second[k] = level[k] * x * (1 + x)
        first[k] = level[k] * x
    for cell in range(n):
        chances[cell] = firsts[cell] = seconds[cell] = 0
    for k in range(0, N, 4):
        for cell in range(n):
            a, b = pair.terms[k][cell], pair.terms[k + 1][cell]
            c, d = pair.terms[k + 2][cell], pair.terms[k + 3][cell]
            chances[cell] += weighted(&level[k], a, b, c, d)
            firsts[cell] += weighted(&first[k], a, b, c, d)
            seconds[cell] += weighted(&second[k], a, b, c, d)
    for cell in range(n):
        if chances[cell] < NOISE:
            total += pair.counts[cell]  # as for one change
            continue
        inverse = 1 / chances[cell]
        ratio = firsts[cell] * inverse
        total += pair.counts[cell] * ratio
        curve += pair.counts[cell] * (seconds[cell] * inverse - ratio * ratio)
    slope[0], bend[0] = total, curve


cdef inline double weighted(
    const double *weights, double a, double b, double c, double d
) noexcept nogil:
    return (weights[0] * a + weights[1] * b) + (weights[2] * c + weights[3] * d)
