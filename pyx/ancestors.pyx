"""The likeliest assignments of states to all inner nodes together (Pupko et al. 2000)."""

from libc.math cimport INFINITY, exp

import numpy as np

ctypedef Py_ssize_t idx

cdef enum:
    KEPT = 4  # assignments of a subtree for each state above it, as in PAML
    KEPT_AT_ROOT = 64  # for each state there: all the combinations of three subtrees
    FEWEST_LISTED = 6

cdef double LEAST_LISTED = 0.001


cdef inline void clear(double *scores, idx size) noexcept nogil:
    cdef idx i
    for i in range(size):
        scores[i] = -INFINITY


cdef inline void keep_best_sums(
    const double *first, idx n_first, const double *second, idx stride,
    double *scores, int *tags, idx size,  # out, in descending order
) noexcept nogil:
    """The best of first[i] + second[i * stride + j], tagged i * KEPT + j, which fall with j."""
    cdef idx i, j, place
    cdef double score
    clear(scores, size)
    for i in range(n_first):
        for j in range(KEPT):
            score = first[i] + second[i * stride + j]
            if score <= scores[size - 1]:
                break
            place = size - 1
            while place and scores[place - 1] < score:
                scores[place], tags[place] = scores[place - 1], tags[place - 1]
                place -= 1
            scores[place], tags[place] = score, i * KEPT + j


cdef class Ranker:
    """Inner nodes are counted from the root, in pre-order. All scores are logs."""

    cdef const idx[::1] above, above_tips
    cdef const double[::1] roots
    cdef const double[:, :, ::1] transitions, tips
    cdef idx n_inner, n_states
    cdef double[:, ::1] own  # by node and state: its tips
    cdef double[:, :, ::1] below, below_root  # by node and state: its inner subtrees, ranked
    cdef int[:, :, ::1] choices  # by node, state above and rank: its own state and rank
    cdef int[::1] pairs  # likewise, with the parent's rank: that of later subtrees, and its own
    cdef idx[::1] pairs_at, ranks, heads
    cdef unsigned char[:, ::1] listed
    cdef double[::1] probabilities

    def __init__(
        self,
        above,  # (n_inner,), the parents
        above_tips,  # (n_tips,)
        roots,  # (n_states,)
        transitions,  # (n_inner, n_states above, n_states)
        tips,  # (n_tips, n_codes, n_states above)
    ):
        self.above, self.above_tips = above, above_tips
        self.roots, self.transitions, self.tips = roots, transitions, tips
        self.n_inner, self.n_states = shape = len(above), len(roots)
        self.own = np.empty(shape)
        self.below = np.empty((*shape, KEPT))
        self.below_root = np.empty((1, self.n_states, KEPT_AT_ROOT))
        self.choices = np.empty((*shape, KEPT), np.intc)
        sizes = self.n_states * np.where(above, KEPT, KEPT_AT_ROOT).astype(np.intp)
        self.pairs, self.pairs_at = np.empty(sizes.sum(), np.intc), sizes.cumsum() - sizes
        self.ranks, self.heads = np.empty(self.n_inner, np.intp), np.empty(self.n_states, np.intp)
        self.listed = np.empty((self.n_states * KEPT_AT_ROOT, self.n_inner), np.uint8)
        self.probabilities = np.empty(self.n_states * KEPT_AT_ROOT)

    def rank(self, const unsigned short[::1] codes, double log_likelihood):
        """For one pattern, the assignments, (n_listed, n_inner), and their probabilities."""
        cdef idx node, n_listed
        with nogil:
            self.start(codes)
            for node in range(self.n_inner - 1, 0, -1):
                self.join_parent(node)
            n_listed = self.list_best(log_likelihood)
        return np.array(self.listed[:n_listed]), np.array(self.probabilities[:n_listed])

    cdef inline double *subtrees(self, idx node, idx state) noexcept nogil:
        return &self.below[node, state, 0] if node else &self.below_root[0, state, 0]

    cdef void start(self, const unsigned short[::1] codes) noexcept nogil:
        cdef idx node, tip, state
        clear(&self.below[0, 0, 0], self.n_inner * self.n_states * KEPT)
        clear(&self.below_root[0, 0, 0], self.n_states * KEPT_AT_ROOT)
        for node in range(self.n_inner):
            for state in range(self.n_states):
                self.own[node, state] = 0 if node else self.roots[state]
                self.subtrees(node, state)[0] = 0
        for tip in range(codes.shape[0]):
            for state in range(self.n_states):
                self.own[self.above_tips[tip], state] += self.tips[tip, codes[tip], state]

    cdef void join_parent(self, idx node) noexcept nogil:
        cdef idx state, i, parent = self.above[node], size = KEPT if parent else KEPT_AT_ROOT
        cdef double message[KEPT]
        cdef double earlier[KEPT_AT_ROOT]
        cdef double *joined
        for state in range(self.n_states):
            for i in range(KEPT):
                self.below[node, state, i] += self.own[node, state]
        for state in range(self.n_states):
            keep_best_sums(
                &self.transitions[node, state, 0], self.n_states, &self.below[node, 0, 0], KEPT,
                message, &self.choices[node, state, 0], KEPT,
            )
            joined = self.subtrees(parent, state)
            for i in range(size):
                earlier[i] = joined[i]
            keep_best_sums(
                earlier, size, message, 0,
                joined, &self.pairs[self.pairs_at[node] + state * size], size,
            )

    cdef idx list_best(self, double log_likelihood) noexcept nogil:
        cdef idx row, state, best = 0
        cdef double score, top
        self.heads[:] = 0
        for row in range(self.listed.shape[0]):
            top = -INFINITY
            for state in range(self.n_states):
                if self.heads[state] < KEPT_AT_ROOT:
                    score = self.own[0, state] + self.below_root[0, state, self.heads[state]]
                    if score > top:
                        top, best = score, state
            if top == -INFINITY:
                return row
            self.trace(best, self.heads[best], &self.listed[row, 0])
            self.heads[best] += 1
            self.probabilities[row] = exp(top - log_likelihood)
            if row + 1 >= FEWEST_LISTED and self.probabilities[row] < LEAST_LISTED:
                return row + 1
        return self.listed.shape[0]

    cdef void trace(self, idx state, idx rank, unsigned char *states) noexcept nogil:
        cdef idx node, parent, size, pair, choice
        states[0], self.ranks[0] = state, rank
        for node in range(1, self.n_inner):
            parent = self.above[node]
            size = KEPT if parent else KEPT_AT_ROOT
            pair = self.pairs[self.pairs_at[node] + states[parent] * size + self.ranks[parent]]
            choice = self.choices[node, states[parent], pair % KEPT]
            self.ranks[parent] = pair // KEPT
            states[node], self.ranks[node] = choice // KEPT, choice % KEPT
