"""The fewest substitutions that turn one site pattern into another (Nguyen et al. 2011).

Bases are coded so that the XOR of two is the type of the substitution between them, and 0 for
none. Fitch's algorithm then runs on the types, with 0 above the root. A set has a bit per type.
"""

from libc.string cimport memset

import numpy as np

ctypedef Py_ssize_t idx
ctypedef unsigned char byte

cdef enum:
    LANES = 256  # pairs of patterns side by side, so that the loops over them become vectors


cdef inline byte only(byte kind) noexcept nogil:
    # Bytes have no vector shift.
    return (kind == 0) + 2 * (kind == 1) + 4 * (kind == 2) + 8 * (kind == 3)


cdef void join_two(
    const byte *left, const byte *right, byte *joined, int *costs, idx n_lanes
) noexcept nogil:
    cdef idx lane
    cdef byte common, either
    for lane in range(n_lanes):
        common, either = left[lane] & right[lane], left[lane] | right[lane]
        joined[lane] = common if common else either
        costs[lane] += common == 0


cdef void join_many(
    const byte *sets, const idx *members, idx count, byte *joined, int *costs, idx n_lanes
) noexcept nogil:
    """Keep the types found in the most children, at the cost of the children without them."""
    cdef idx lane, i
    cdef int kind, votes, most
    for lane in range(n_lanes):
        most = 0
        for kind in range(4):
            votes = 0
            for i in range(count):
                votes += (sets[members[i] * LANES + lane] >> kind) & 1
            if votes > most:
                most, joined[lane] = votes, 0
            if votes == most:
                joined[lane] |= 1 << kind
        costs[lane] += count - most


cdef class Fitch:
    """On one tree, whose branches are in pre-order and whose root is node `n_tips`."""

    cdef const idx[::1] parents, children, members, starts
    cdef idx n_tips
    cdef byte[:, ::1] sets  # (n_nodes, LANES)

    def __init__(self, parents, children, idx n_tips):
        order = np.argsort(parents, kind="stable")
        self.parents, self.children, self.n_tips = parents, children, n_tips
        self.members = children[order]
        self.starts = np.searchsorted(parents[order], np.arange(len(parents) + 2))
        self.sets = np.zeros((len(parents) + 1, LANES), dtype=np.uint8)

    cdef void first_pass(self, int *costs, idx n_lanes) noexcept nogil:
        """From the sets of the tips."""
        cdef byte *sets = &self.sets[0, 0]
        cdef const idx *members
        cdef idx node, count, lane
        memset(costs, 0, n_lanes * sizeof(int))
        for node in reversed(range(self.n_tips, self.sets.shape[0])):
            members = &self.members[self.starts[node]]
            count = self.starts[node + 1] - self.starts[node]
            if count == 2:
                join_two(
                    sets + members[0] * LANES, sets + members[1] * LANES, sets + node * LANES,
                    costs, n_lanes,
                )
            else:
                join_many(sets, members, count, sets + node * LANES, costs, n_lanes)
        for lane in range(n_lanes):
            costs[lane] += 1 - (sets[self.n_tips * LANES + lane] & 1)

    cdef void set_tip(self, idx tip, byte base, const byte *others, idx n_lanes) noexcept nogil:
        cdef byte *own = &self.sets[tip, 0]
        cdef idx lane
        for lane in range(n_lanes):
            own[lane] = only(base ^ others[lane])

    def costs(self, const byte[:, ::1] sources, const byte[:, ::1] targets):
        """(n_sources, n_targets), for patterns that are the columns of (n_tips, n) arrays."""
        result = np.empty((sources.shape[1], targets.shape[1]), dtype=np.intc)
        cdef int[:, ::1] costs = result
        cdef idx block, first, n_lanes, source, tip
        with nogil:
            for block in range((targets.shape[1] + LANES - 1) // LANES):
                first = block * LANES
                n_lanes = min(<idx>LANES, targets.shape[1] - first)
                for source in range(sources.shape[1]):
                    for tip in range(self.n_tips):
                        self.set_tip(tip, sources[tip, source], &targets[tip, first], n_lanes)
                    self.first_pass(&costs[source, first], n_lanes)
        return result

    def placed(self, const byte[:, :] differences, const idx[::1] copies):
        """The substitutions by type, (1 + n_branches, 3): above the root, then on each branch.

        `differences` is (n_tips, n_pairs). Changes come as early as they can (ACCTRAN).
        """
        result = np.zeros((self.sets.shape[0], 4), dtype=np.intp)
        cdef idx[:, ::1] counts = result
        cdef byte[::1] kinds = np.empty(self.sets.shape[0], dtype=np.uint8)
        cdef idx pair, tip, line, node
        cdef byte above, kind
        cdef int cost
        with nogil:
            for pair in range(differences.shape[1]):
                for tip in range(self.n_tips):
                    self.sets[tip, 0] = only(differences[tip, pair])
                self.first_pass(&cost, 1)
                for line in range(self.sets.shape[0]):
                    node = self.children[line - 1] if line else self.n_tips
                    kind = above = kinds[self.parents[line - 1]] if line else 0
                    if not self.sets[node, 0] & only(above):
                        kind = 0
                        while not self.sets[node, 0] & only(kind):
                            kind += 1
                    kinds[node] = kind
                    counts[line, above ^ kind] += copies[pair]
        return result[:, 1:]
