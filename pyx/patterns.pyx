"""Finding what repeats: site patterns below a node, and site classes that agree below it."""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from vector cimport idx

import numpy as np

include "layout.pxi"

cdef enum:
    SMALL_TABLE = 16  # entries per pattern, up to which clearing a table is cheaper than hashing


cdef class PairNumbers:
    """Numbers pairs of integers in order of first appearance."""

    cdef int[::1] table  # open addressing: a pair's number plus one, or 0
    cdef int[::1] firsts  # where each pair first appeared
    cdef int shift

    def __init__(self, idx length, idx most_pairs=0):
        bits = (4 * int(length)).bit_length()
        self.table = np.empty(max(1 << bits, most_pairs), dtype=np.intc)
        self.firsts = np.empty(length, dtype=np.intc)
        self.shift = 64 - bits

    cdef int number(self, const int *a, const int *b, int *numbers) noexcept nogil:
        cdef int i, first, count = 0
        cdef uint64_t slot, mask = <uint64_t>-1 >> self.shift
        memset(&self.table[0], 0, (mask + 1) * sizeof(int))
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

    cdef int number_small(
        self, const int *a, idx a_limit, const int *b, idx b_limit, int *numbers
    ) noexcept nogil:
        """The same, if the table has a place for every possible pair."""
        cdef int i, count = 0, length = self.firsts.shape[0]
        cdef int *table = &self.table[0]
        cdef int *place
        memset(table, 0, a_limit * b_limit * sizeof(int))
        for i in range(length):
            place = table + a[i] * b_limit + b[i]
            if not place[0]:
                self.firsts[count] = i
                count += 1
                place[0] = count
            numbers[i] = place[0] - 1
        return count


cdef class TipRows:
    """A tip has a row for each observable state, and then one for each ambiguous code it shows."""

    cdef idx n_observable
    cdef int[::1] states, rows  # of each code; -1 for the state of an ambiguous one
    cdef unsigned char[:, ::1] ambiguous  # (n_tips, n_codes)

    def __init__(self, const unsigned char[:, :] compatible, idx n_tips):
        cdef idx code, state, count, n_codes = compatible.shape[0]
        self.n_observable = compatible.shape[1]
        self.states, self.rows = np.empty(n_codes, np.intc), np.empty(n_codes, np.intc)
        self.ambiguous = np.zeros((n_tips, n_codes), dtype=np.uint8)
        for code in range(n_codes):
            count = 0
            for state in range(self.n_observable):
                if compatible[code, state]:
                    self.states[code] = state
                    count += 1
            if count != 1:
                self.states[code] = -1

    cdef idx number(self, const unsigned short[:, :] codes, idx tip, int *rows) noexcept nogil:
        cdef idx code, i, count = self.n_observable
        cdef unsigned char *shown = &self.ambiguous[tip, 0]
        for i in range(codes.shape[1]):
            rows[i] = codes[tip, i]
            shown[rows[i]] = True
        for code in range(self.states.shape[0]):
            shown[code] &= self.states[code] < 0
            self.rows[code] = count if shown[code] else self.states[code]
            count += shown[code]
        for i in range(codes.shape[1]):
            rows[i] = self.rows[rows[i]]
        return count


def subtree_rows(
    const unsigned short[:, :] codes,  # (n_tips, n_patterns)
    const unsigned char[:, :] compatible,  # (n_codes, n_observable)
    const idx[:, ::1] children,  # (n_nodes, 2), tips first, in post-order; -1 for none
    bint merge,
):
    """Give each inner node one row per distinct pattern below it; the root keeps all patterns.

    Returns the arrays of a BlockRows.
    """
    cdef idx n_tips = codes.shape[0], n_patterns = codes.shape[1], n_nodes = children.shape[0]
    cdef idx node, side, child, count, i, total = 0
    cdef PairNumbers pairs = PairNumbers(n_patterns, SMALL_TABLE * n_patterns)
    cdef TipRows tips = TipRows(compatible, n_tips)
    sizes = np.zeros((2, n_nodes), dtype=np.intp)
    below_array = np.empty((2, (n_nodes - n_tips) * n_patterns), dtype=np.intc)
    cdef idx[::1] n_rows = sizes[0], starts = sizes[1]
    cdef int[:, ::1] below = below_array
    # Each inner node's row for each pattern, and then room for two children that are not inner.
    cdef int[:, ::1] rows = np.empty((n_nodes - n_tips + 2, n_patterns), dtype=np.intc)
    cdef int *sides[2]
    cdef idx limits[2]
    cdef int *own
    for node in range(n_tips, n_nodes):
        for side in range(2):
            child = children[node, side]
            sides[side] = &rows[child - n_tips if child >= n_tips else n_nodes - n_tips + side, 0]
            if child < 0:
                memset(sides[side], 0, n_patterns * sizeof(int))
            elif child < n_tips:
                n_rows[child] = tips.number(codes, child, sides[side])
            limits[side] = n_rows[child] if child >= 0 else 1
        own = &rows[node - n_tips, 0]
        if not merge or node == n_nodes - 1:
            count = n_patterns
            for i in range(n_patterns):
                own[i] = pairs.firsts[i] = i
        elif limits[0] * limits[1] <= SMALL_TABLE * n_patterns:
            count = pairs.number_small(sides[0], limits[0], sides[1], limits[1], own)
        else:
            count = pairs.number(sides[0], sides[1], own)
        for side in range(2):
            for i in range(count):
                below[side, total + i] = sides[side][pairs.firsts[i]]
        starts[node], n_rows[node] = total, count
        total += count
    return sizes[0], sizes[1], below_array[:, :total].copy(), tips.ambiguous.base.view(bool)


def class_steps(
    const idx[:, ::1] children,
    const idx[::1] branches,  # (n_nodes,), the branch above a node; -1 for none
    const idx[::1] order,  # of the nodes: children first, and the root last
    const int[:, ::1] matrices,  # (n_branches, n_classes)
    const int[:, ::1] clocks,  # (n_branches, n_classes)
):
    """One pruning step for each node and each set of classes that agree on and below its branch.

    Returns steps as rows of (node, left step, right step, transition), the root's last and one per
    class, and transitions as rows of (matrix, clock, node). An absent item is -1.
    """
    cdef idx n_nodes = children.shape[0], n_classes = matrices.shape[1]
    cdef idx n_steps = 0, n_transitions = 0, place, node, branch, count, i, first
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
    for place in range(n_nodes):
        node = order[place]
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
