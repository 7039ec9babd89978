"""Sums over the sites of pairs of sequences."""

import numpy as np

ctypedef Py_ssize_t idx

cdef enum:
    N_SUMS = 5


def pair_sums(
    const unsigned short[:, ::1] codes,  # (n_sequences, n_patterns)
    const double[::1] counts,  # (n_patterns,)
    const double[:, :, ::1] table,  # (n_codes, n_codes, N_SUMS), what a pair of codes adds
    idx sequence,
):
    """The sums for `sequence` with each sequence before it."""
    result = np.empty((sequence, N_SUMS))
    cdef double[:, ::1] out = result
    cdef double sums[N_SUMS]
    cdef const double *entry
    cdef idx other, pattern, k
    with nogil:
        for other in range(sequence):
            for k in range(N_SUMS):
                sums[k] = 0
            for pattern in range(codes.shape[1]):
                entry = &table[codes[sequence, pattern], codes[other, pattern], 0]
                for k in range(N_SUMS):
                    sums[k] += counts[pattern] * entry[k]
            for k in range(N_SUMS):
                out[other, k] = sums[k]
    return result
