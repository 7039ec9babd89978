"""The inner loops of yn00's methods, over pairs of sequences."""

import numpy as np

ctypedef Py_ssize_t idx

cdef enum:
    N_SUMS = 24
    N_KINDS = 16


def sums_with_earlier(
    const unsigned short[:, ::1] states,  # (n_sequences, n_patterns)
    const double[::1] counts,  # (n_patterns,)
    const double[:, :, ::1] table,  # (n_states, n_states, N_SUMS), what a pair of states adds
    idx sequence,
    double[:, ::1] out,  # (sequence, N_SUMS)
):
    """Most codons of a pair are equal, so those are counted by state and added once."""
    cdef idx[::1] differing = np.empty(states.shape[1] + 1, dtype=np.intp)
    cdef double usage[64]
    cdef double equal[64]
    cdef double sums[N_SUMS]
    cdef const unsigned short *own = &states[sequence, 0]
    cdef idx other, pattern, state, k, n_differing
    with nogil:
        for state in range(64):
            usage[state] = 0
        for pattern in range(states.shape[1]):
            usage[own[pattern]] += counts[pattern]
        for other in range(sequence):
            n_differing = 0
            for pattern in range(states.shape[1]):
                differing[n_differing] = pattern
                n_differing += own[pattern] != states[other, pattern]
            equal = usage
            for k in range(N_SUMS):
                sums[k] = 0
            for k in range(n_differing):
                pattern = differing[k]
                equal[own[pattern]] -= counts[pattern]
                add(sums, &table[own[pattern], states[other, pattern], 0], counts[pattern], N_SUMS)
            for state in range(table.shape[0]):
                add(sums, &table[state, state, 0], equal[state], N_SUMS)
            for k in range(N_SUMS):
                out[other, k] = sums[k]


def weighted_openings(
    const double[:, :, ::1] openings,  # (n_sequences, n_states, N_KINDS)
    const idx[:, :] pairs,  # (2, n_pairs)
    const double[:, :] frequencies,  # (n_pairs, n_states)
):
    """(2, n_pairs, N_KINDS): for each member of each pair, the sums over states."""
    result = np.empty((2, pairs.shape[1], N_KINDS))
    cdef double[:, :, ::1] out = result
    cdef double sums[N_KINDS]
    cdef idx member, pair, state, k
    with nogil:
        for pair in range(pairs.shape[1]):
            for member in range(2):
                for k in range(N_KINDS):
                    sums[k] = 0
                for state in range(openings.shape[1]):
                    add(
                        sums, &openings[pairs[member, pair], state, 0], frequencies[pair, state],
                        N_KINDS,
                    )
                for k in range(N_KINDS):
                    out[member, pair, k] = sums[k]
    return result


cdef inline void add(double *sums, const double *terms, double weight, idx n) noexcept nogil:
    cdef idx k
    for k in range(n):
        sums[k] += weight * terms[k]
