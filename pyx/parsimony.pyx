"""Fitch parsimony, with Hartigan's rule at polytomies."""

from libc.stdint cimport uint64_t

import numpy as np

ctypedef Py_ssize_t idx


cdef uint64_t commonest(const uint64_t *sets, const idx *members, idx count) noexcept nogil:
    """The states found in the most sets."""
    cdef uint64_t best = 0, bit
    cdef idx votes, most = 0, i
    if count == 2:
        best = sets[members[0]] & sets[members[1]]
        return best if best else sets[members[0]] | sets[members[1]]
    cdef uint64_t present = 0
    for i in range(count):
        present |= sets[members[i]]
    while present:
        bit = present & (~present + 1)
        present ^= bit
        votes = 0
        for i in range(count):
            votes += sets[members[i]] & bit != 0
        if votes > most:
            most, best = votes, 0
        if votes == most:
            best |= bit
    return best


def branch_changes(
    const idx[::1] parents,  # (n_branches,), in pre-order; the root is node n_tips
    const idx[::1] children,
    const unsigned short[:, :] codes,  # (n_tips, n_patterns)
    const uint64_t[::1] state_sets,  # for each code, a bit per state that it may be
    const double[::1] counts,  # (n_patterns,)
):
    """The changes on each branch in one most parsimonious history. Their sum is the score."""
    cdef idx n_tips = codes.shape[0], n_branches = parents.shape[0], pattern, node, branch
    order = np.argsort(parents, kind="stable")
    cdef const idx[::1] members = np.asarray(children)[order]
    cdef const idx[::1] starts = np.searchsorted(np.asarray(parents)[order], range(n_branches + 2))
    cdef uint64_t[::1] sets = np.empty(n_branches + 1, dtype=np.uint64)
    result = np.zeros(n_branches)
    cdef double[::1] changes = result
    cdef uint64_t above, own
    with nogil:
        for pattern in range(codes.shape[1]):
            for node in range(n_tips):
                sets[node] = state_sets[codes[node, pattern]]
            for node in reversed(range(n_tips, n_branches + 1)):
                sets[node] = commonest(
                    &sets[0], &members[starts[node]], starts[node + 1] - starts[node]
                )
            sets[n_tips] &= ~sets[n_tips] + 1
            for branch in range(n_branches):
                above, own = sets[parents[branch]], sets[children[branch]]
                if above & own:
                    sets[children[branch]] = above
                else:
                    sets[children[branch]] = own & (~own + 1)
                    changes[branch] += counts[pattern]
    return result
