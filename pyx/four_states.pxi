# Pruning on four states, where a row is too short to fill a vector or to repay a call.
#
# A vector holds several classes side by side: a panel. Every node is the same step, a product of
# two rows carried through a matrix. A tip multiplies a set of states by ones, a node without a
# branch has the identity for its matrix, and the root has the frequencies.

cimport cython
from libc.math cimport M_LN2, log
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from vector cimport MAX_LANES, QuadRows, whole

HAS_QUADS = widest_kernels(0).quad_lanes > 0

cdef idx SETS = -1  # stands for any missing child; its rows are the sets of states
cdef idx NO_POWER = -(1 << 30)
cdef double IDENTITY[16]
IDENTITY[:] = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]


cdef struct Node:
    idx n_rows
    idx messages  # its first row in a panel's store
    idx notes  # and in the notes
    idx branch
    idx children[2]
    const int *picks[2]


cdef struct Numbers:
    # Values or their adjoints
    double *transitions  # (n_transitions, 4, 4), transposed
    double *roots  # (n_classes, 4)


cdef inline double power_of_two(idx power) noexcept nogil:
    cdef uint64_t bits = <uint64_t>max(power + 1023, 0) << 52
    cdef double value
    memcpy(&value, &bits, sizeof(double))
    return value


@cython.final
cdef class QuadPruner:
    """Prunes, mixes and differentiates all classes over one block of patterns."""

    cdef const Kernels *kernels
    cdef idx lanes, n_nodes, n_patterns, n_classes, n_panels, store_rows, note_rows
    cdef Node *nodes
    cdef const double[:, ::1] sets
    cdef const idx[:, ::1] transition_of
    cdef const double[::1] counts
    cdef const int[:, ::1] below
    cdef int[::1] tip_picks
    cdef idx[::1] node_memory, root_at
    cdef double smallest, log_zero
    cdef idx largest_power
    cdef readonly idx size  # of the room that it needs, in `real`s

    def __init__(
        self, traversal, rows,
        const double[::1] counts,  # (n_patterns,)
        const double[:, ::1] sets,  # all states, each observable state, then each code
        const idx[:, ::1] transition_of,  # (n_classes, n_branches)
        idx vector_bytes, double smallest, double log_zero, double largest_ratio,
    ):
        self.kernels = widest_kernels(vector_bytes)
        self.lanes = self.kernels.quad_lanes
        self.sets, self.transition_of, self.counts = sets, transition_of, counts
        self.smallest, self.log_zero = smallest, log_zero
        self.largest_power = <idx>(largest_ratio / M_LN2)
        self.n_patterns, self.n_classes = counts.shape[0], transition_of.shape[0]
        self.n_panels = (4 * self.n_classes + self.lanes - 1) // self.lanes
        self.below, self.n_nodes = rows.below, len(rows.n_rows)
        self.node_memory = np.empty((self.n_nodes + 1) * sizeof(Node) // sizeof(idx), np.intp)
        self.nodes = <Node *>&self.node_memory[0] + 1
        self.nodes[SETS].n_rows = self.store_rows = sets.shape[0]
        self.nodes[SETS].messages = self.nodes[SETS].notes = 0
        self.lay_out(traversal.children, traversal.branches, rows.n_rows, rows.starts)
        self.pick_sets(rows.ambiguous.view(np.uint8))
        self.place_notes(traversal.n_tips)
        cdef idx k, per_panel = self.lanes // 4, panel_rows = self.store_rows + self.n_patterns
        self.size = (self.n_panels * panel_rows + self.note_rows) * self.lanes
        self.root_at = np.empty(self.n_panels * per_panel, np.intp)
        for k in range(self.n_panels * per_panel):
            self.root_at[k] = 4 * (k % per_panel) + self.lanes * (
                k // per_panel * panel_rows + self.nodes[self.n_nodes - 1].messages
            )

    cdef lay_out(
        self, const idx[:, ::1] children, const idx[::1] branches, const idx[::1] n_rows,
        const idx[::1] starts,
    ):
        cdef idx n, side
        for n in range(self.n_nodes):
            self.nodes[n].n_rows, self.nodes[n].branch = n_rows[n], branches[n]
            self.nodes[n].messages = self.store_rows
            self.store_rows += n_rows[n]
            for side in range(2):
                self.nodes[n].children[side] = children[n, side]
                self.nodes[n].picks[side] = &self.below[side, starts[n]]

    cdef pick_sets(self, const unsigned char[:, ::1] ambiguous):
        cdef idx n_tips = ambiguous.shape[0], n_sets = self.sets.shape[0], tip, row, count
        cdef idx first_code = n_sets - ambiguous.shape[1]
        self.tip_picks = np.zeros((n_tips + 1) * n_sets, np.intc)
        for tip in range(n_tips):
            self.nodes[tip].picks[0] = &self.tip_picks[tip * n_sets]
            self.nodes[tip].picks[1] = &self.tip_picks[n_tips * n_sets]
            count = 0
            for row in range(1, n_sets):
                if row < first_code or ambiguous[tip, row - first_code]:
                    self.tip_picks[tip * n_sets + count] = row
                    count += 1

    cdef place_notes(self, idx n_tips):
        """Notes are needed only between a node and its parent. Reusing them keeps them in cache."""
        cdef idx n, child
        cdef list vacant = []
        self.note_rows = self.nodes[n_tips].messages
        for n in range(n_tips):
            self.nodes[n].notes = self.nodes[n].messages
        for n in range(n_tips, self.n_nodes):
            if not vacant:
                vacant.append(self.note_rows)
                self.note_rows += self.n_patterns
            self.nodes[n].notes = vacant.pop()
            for child in self.nodes[n].children:
                if child >= n_tips:
                    vacant.append(self.nodes[child].notes)

    def by_class(self, double[::1] numbers, real[::1] room, double[:, :] logs):
        """`numbers` are the weights, the root frequencies and the transitions, end to end."""
        cdef idx k, i
        cdef double scaled
        cdef unsigned mode
        with nogil:
            mode = flush_denormals()
            self.forward(self.parts(&numbers[0]), &room[0])
            for k in range(self.n_classes):
                for i in range(self.n_patterns):
                    scaled = self.likelihoods(&room[0], k)[i * self.lanes]
                    logs[k, i] = self.log_zero
                    if scaled > 0:
                        logs[k, i] = log(scaled) + M_LN2 * self.powers(&room[0], k)[i * self.lanes]
            restore_denormals(mode)

    def evaluate(
        self, double[::1] numbers, real[::1] room,
        double[::1] by_pattern,  # out
        double[::1] slopes,  # updated: like `numbers`, or None
    ):
        cdef double *weight_slopes = NULL if slopes is None else &slopes[0]
        cdef double[::1] factors = np.empty(self.n_classes)
        cdef unsigned mode
        with nogil:
            mode = flush_denormals()
            self.forward(self.parts(&numbers[0]), &room[0])
            self.mix(&numbers[0], &room[0], &factors[0], &by_pattern[0], weight_slopes)
            if weight_slopes:
                self.backward(self.parts(&numbers[0]), &room[0], self.parts(weight_slopes))
            restore_denormals(mode)

    cdef inline Numbers parts(self, double *numbers) noexcept nogil:
        return Numbers(transitions=numbers + 5 * self.n_classes, roots=numbers + self.n_classes)

    # The room holds each panel's store and the notes of its root, and then the shared notes.

    cdef inline QuadRows rows_of(self, real *room, idx panel, idx n) noexcept nogil:
        cdef idx step = (self.store_rows + self.n_patterns) * self.lanes
        cdef QuadRows rows
        rows.messages = room + panel * step + self.nodes[n].messages * self.lanes
        rows.notes = room + self.n_panels * step + self.nodes[n].notes * self.lanes
        if n == self.n_nodes - 1:
            rows.notes = rows.messages + self.n_patterns * self.lanes
        rows.picks = NULL
        return rows

    cdef inline QuadRows child_rows(self, real *room, idx panel, idx n, idx side) noexcept nogil:
        cdef QuadRows rows = self.rows_of(room, panel, self.nodes[n].children[side])
        rows.picks = self.nodes[n].picks[side]
        return rows

    cdef inline real *likelihoods(self, real *room, idx k) noexcept nogil:
        """Those of class `k`, a vector apart. Their notes follow them."""
        return room + self.root_at[k]

    cdef inline real *seeds(self, real *room, idx k) noexcept nogil:
        return room + self.root_at[k] + self.n_patterns * self.lanes

    cdef inline whole *powers(self, real *room, idx k) noexcept nogil:
        return <whole *>self.seeds(room, k)

    cdef void exchange(
        self, Numbers numbers, idx panel, idx n, real *diagonals, bint is_adjoint
    ) noexcept nogil:
        """Fetch a node's matrices as diagonals, or add those diagonals' adjoints to `numbers`."""
        cdef idx quad, k, d, state, branch = self.nodes[n].branch
        cdef idx state_step = 1, target_step = 4
        cdef double *matrix = IDENTITY
        cdef double *entry
        for quad in range(self.lanes // 4):
            # Spare quads repeat the last class, and have no seeds.
            k = min(panel * (self.lanes // 4) + quad, self.n_classes - 1)
            if branch >= 0:
                matrix = numbers.transitions + 16 * self.transition_of[k, branch]
            elif n == self.n_nodes - 1:
                matrix, state_step, target_step = numbers.roots + 4 * k, 0, 1
            elif is_adjoint:
                return
            for d in range(4):
                for state in range(4):
                    entry = matrix + state * state_step + (state ^ d) * target_step
                    if is_adjoint:
                        entry[0] += diagonals[d * self.lanes + 4 * quad + state]
                    else:
                        diagonals[d * self.lanes + 4 * quad + state] = entry[0]

    cdef void forward(self, Numbers numbers, real *room) noexcept nogil:
        cdef real diagonals[4 * MAX_LANES]
        cdef idx panel, n, row, lane
        cdef QuadRows sets
        for panel in range(self.n_panels):
            sets = self.rows_of(room, panel, SETS)
            memset(sets.notes, 0, self.sets.shape[0] * self.lanes * sizeof(real))
            for row in range(self.sets.shape[0]):
                for lane in range(self.lanes):
                    sets.messages[row * self.lanes + lane] = self.sets[row, lane & 3]
            for n in range(self.n_nodes):
                self.exchange(numbers, panel, n, diagonals, False)
                self.kernels.carry_quads(
                    self.nodes[n].n_rows, self.child_rows(room, panel, n, 0),
                    self.child_rows(room, panel, n, 1), diagonals, self.rows_of(room, panel, n),
                )

    cdef void mix(
        self, const double *weights, real *room, double *factors, double *by_pattern,
        double *weight_slopes,
    ) noexcept nogil:
        """Weigh the classes by their powers of two, so that a pattern needs just one log.

        With `weight_slopes`, the root's notes become the adjoints of its likelihoods.
        """
        cdef idx i, k, at
        cdef idx top
        cdef double total, share
        for i in range(self.n_patterns):
            at, top, total = i * self.lanes, NO_POWER, 0
            for k in range(self.n_classes):
                if weights[k] > 0 and self.likelihoods(room, k)[at] > self.smallest:
                    top = max(top, <idx>self.powers(room, k)[at])
            for k in range(self.n_classes):
                factors[k] = 0
                if self.likelihoods(room, k)[at] > self.smallest:
                    factors[k] = power_of_two(
                        min(<idx>self.powers(room, k)[at] - top, self.largest_power)
                    )
                total += weights[k] * factors[k] * self.likelihoods(room, k)[at]
            by_pattern[i] = log(total) + M_LN2 * top if total > 0 else self.log_zero
            if weight_slopes:
                share = self.counts[i] / total if total > 0 else 0
                for k in range(self.root_at.shape[0]):
                    memset(self.seeds(room, k) + at, 0, 4 * sizeof(real))
                for k in range(self.n_classes):
                    weight_slopes[k] += share * factors[k] * self.likelihoods(room, k)[at]
                    self.seeds(room, k)[at] = weights[k] * factors[k] * share

    cdef void backward(self, Numbers numbers, real *room, Numbers slopes) noexcept nogil:
        cdef real diagonals[4 * MAX_LANES]
        cdef idx panel, n, side
        cdef QuadRows children[2]
        for panel in reversed(range(self.n_panels)):
            for n in reversed(range(self.n_nodes)):
                for side in range(2):
                    children[side] = self.child_rows(room, panel, n, side)
                    memset(
                        children[side].notes, 0,
                        self.nodes[self.nodes[n].children[side]].n_rows * self.lanes * sizeof(real),
                    )
                self.exchange(numbers, panel, n, diagonals, False)
                self.kernels.reverse_quads(
                    self.nodes[n].n_rows, children[0], children[1], diagonals,
                    self.rows_of(room, panel, n),
                )
                self.exchange(slopes, panel, n, diagonals, True)
