"""Finding what repeats: site patterns below a node, and site classes that agree below it."""

from libc.stdint cimport uint64_t
from libc.string cimport memset

import numpy as np

ctypedef Py_ssize_t idx


cdef class PairNumbers:
    """Numbers pairs of integers in order of first appearance."""

    cdef int[::1] table  # open addressing: a pair's number plus one, or 0
    cdef int[::1] firsts  # where each pair first appeared
    cdef int shift

    def __init__(self, idx length):
        bits = (2 * int(length)).bit_length()
        self.table = np.empty(1 << bits, dtype=np.intc)
        self.firsts = np.empty(length, dtype=np.intc)
        self.shift = 64 - bits

    cdef int number(self, const int *a, const int *b, int *numbers) noexcept nogil:
        cdef int i, first, count = 0
        cdef uint64_t slot, mask = self.table.shape[0] - 1
        memset(&self.table[0], 0, self.table.shape[0] * sizeof(int))
        for i in range(self.firsts.shape[0]):
            slot = ((<uint64_t>a[i] << 32) + b[i]) * 0x9E3779B97F4A7C15ULL >> self.shift
            while self.table[slot]:
                first = self.firsts[self.table[slot] - 1]
                if a[first] == a[i] and b[first] == b[i]:
                    break
                slot = (slot + 1) & mask
            else:
                self.firsts[count] = i
                count += 1
                self.table[slot] = count
            numbers[i] = self.table[slot] - 1
        return count


def subtree_rows(
    const int[:, ::1] tip_rows,  # (n_tips, n_patterns), the row that each tip shows
    const idx[:, ::1] children,  # (n_nodes, 2), tips first, in post-order; -1 for none
    bint merge,
):
    """Give each inner node one row per distinct pattern below it; the root keeps all patterns.

    Returns where each node's rows start, and for every row its two rows in the node's children.
    """
    cdef idx n_tips = tip_rows.shape[0], n_patterns = tip_rows.shape[1]
    cdef idx n_nodes = children.shape[0], node, side, child, count, i
    cdef PairNumbers pairs = PairNumbers(n_patterns)
    # The last row stays zero, for a missing child.
    cdef int[:, ::1] inner_rows = np.zeros((n_nodes - n_tips + 1, n_patterns), dtype=np.intc)
    starts_array = np.zeros(n_nodes + 1, dtype=np.intp)
    below_array = np.empty((2, (n_nodes - n_tips) * n_patterns), dtype=np.intc)
    cdef idx[::1] starts = starts_array
    cdef int[:, ::1] below = below_array
    cdef const int *sides[2]
    for node in range(n_tips, n_nodes):
        for side in range(2):
            child = children[node, side] if children[node, side] >= 0 else n_nodes
            sides[side] = &tip_rows[child, 0] if child < n_tips else &inner_rows[child - n_tips, 0]
        if merge and node < n_nodes - 1:
            count = pairs.number(sides[0], sides[1], &inner_rows[node - n_tips, 0])
        else:
            count = n_patterns
            for i in range(n_patterns):
                inner_rows[node - n_tips, i] = pairs.firsts[i] = i
        for side in range(2):
            for i in range(count):
                below[side, starts[node] + i] = sides[side][pairs.firsts[i]]
        starts[node + 1] = starts[node] + count
    return starts_array, below_array[:, :starts[n_nodes]].copy()


def class_steps(
    const idx[:, ::1] children,
    const idx[::1] branches,  # (n_nodes,), the branch above a node; -1 for none
    const int[:, ::1] matrices,  # (n_branches, n_classes)
    const int[:, ::1] clocks,  # (n_branches, n_classes)
):
    """One pruning step for each node and each set of classes that agree on and below its branch.

    Returns steps as rows of (node, left step, right step, transition), the root's last and one per
    class, and transitions as rows of (matrix, clock, node). An absent item is -1.
    """
    cdef idx n_nodes = children.shape[0], n_classes = matrices.shape[1]
    cdef idx n_steps = 0, n_transitions = 0, node, branch, count, i, first
    cdef PairNumbers pairs = PairNumbers(n_classes)
    steps_array = np.empty((n_nodes * n_classes, 4), dtype=np.intp)
    transitions_array = np.empty((n_nodes * n_classes, 3), dtype=np.intp)
    cdef idx[:, ::1] steps = steps_array, transitions = transitions_array
    # The last row stands for a missing child.
    cdef int[:, ::1] step_of = np.full((n_nodes + 1, n_classes), -1, dtype=np.intc)
    cdef int[::1] own = np.empty(n_classes, dtype=np.intc)
    cdef int[::1] joined = np.empty(n_classes, dtype=np.intc)
    cdef const int *left
    cdef const int *right
    for node in range(n_nodes):
        branch = branches[node]
        own[:] = -1
        if branch >= 0:
            count = pairs.number(&matrices[branch, 0], &clocks[branch, 0], &own[0])
            for i in range(n_classes):
                own[i] += n_transitions
            for i in range(count):
                transitions[n_transitions, 0] = matrices[branch, pairs.firsts[i]]
                transitions[n_transitions, 1] = clocks[branch, pairs.firsts[i]]
                transitions[n_transitions, 2] = node
                n_transitions += 1
        left = &step_of[children[node, 0] if children[node, 0] >= 0 else n_nodes, 0]
        right = &step_of[children[node, 1] if children[node, 1] >= 0 else n_nodes, 0]
        if node < n_nodes - 1:
            pairs.number(left, right, &joined[0])
        else:
            for i in range(n_classes):
                joined[i] = i
        count = pairs.number(&joined[0], &own[0], &step_of[node, 0])
        for i in range(n_classes):
            step_of[node, i] += n_steps
        for i in range(count):
            first = pairs.firsts[i]
            steps[n_steps, 0], steps[n_steps, 1] = node, left[first]
            steps[n_steps, 2], steps[n_steps, 3] = right[first], own[first]
            n_steps += 1
    return steps_array[:n_steps].copy(), transitions_array[:n_transitions].copy()
