"""Whole fits of general Markov models to three or four sequences, for the embedding bootstrap.

A likelihood here costs about a microsecond, far less than a call from Python, so the climb is
compiled too. A `Surface` is a function of root frequencies and transition matrices.
"""

from libc.math cimport asinh, exp, fabs, ldexp, log, sinh, sqrt
from libc.string cimport memset

from vector cimport (
    Kernels, fill_offsets, flush_denormals, idx, restore_denormals, transpose, widest_kernels,
)

import numpy as np

include "climb.pxi"

cdef enum:
    MAX_STATES = 16  # of a table


cdef class Surface:
    """In `values` and `slopes`, row 0 is the root's, and each edge has the next n rows."""

    cdef readonly idx n, n_edges
    cdef double[:, ::1] values, slopes

    def __init__(self, idx n, idx n_edges):
        self.n, self.n_edges = n, n_edges
        self.values, self.slopes = np.zeros((2, 1 + n_edges * n, n))

    cdef double evaluate(self) except? 1 nogil:
        """The height at `values`. Fills `slopes`."""
        with gil:
            raise NotImplementedError

    def at(self, root, matrices):
        """The height, and its slopes in the root frequencies and in the matrices."""
        np.asarray(self.values)[:] = np.vstack([root, *matrices])
        height = self.evaluate()
        return (height, *self.split(self.slopes))

    def split(self, rows):
        rows = np.array(rows)
        return rows[0], rows[1:].reshape(self.n_edges, self.n, self.n)


cdef class Function(Surface):
    """Any Python function that takes and returns what `at` does."""

    cdef object function

    def __init__(self, idx n, idx n_edges, function):
        super().__init__(n, n_edges)
        self.function = function

    cdef double evaluate(self) except? 1 nogil:
        with gil:
            height, root_slopes, matrix_slopes = self.function(*self.split(self.values))
            slopes = np.asarray(self.slopes)
            slopes[0], slopes[1:] = root_slopes, matrix_slopes.reshape(-1, self.n)
            return height


cdef class Closeness(Surface):
    """Minus the squared Frobenius distance of one edge's matrix from a target."""

    cdef const double[:, ::1] target

    def __init__(self, const double[:, ::1] target):
        super().__init__(target.shape[0], 1)
        self.target = target

    cdef double evaluate(self) except? 1 nogil:
        cdef double gap, total = 0
        cdef idx i, j
        for i in range(self.n):
            for j in range(self.n):
                gap = self.target[i, j] - self.values[1 + i, j]
                self.slopes[1 + i, j] = 2 * gap
                total -= gap * gap
        return total


cdef inline double sum_patterns(
    const idx n, idx n_last, const double *counts, const double *root, const double *tips,
    double *root_slopes, double *tip_slopes,
) noexcept nogil:
    """lnL of a table (n, n, n_last). `tips` has a row over root states for each thing shown."""
    cdef double pair[MAX_STATES]
    cdef double pair_slopes[MAX_STATES]
    cdef double count, share, likelihood, total = 0
    cdef idx a, b, c, r
    for a in range(n):
        for b in range(n, 2 * n):
            for r in range(n):
                pair[r] = root[r] * tips[a * n + r] * tips[b * n + r]
                pair_slopes[r] = 0
            for c in range(2 * n, 2 * n + n_last):
                count = counts[0]
                counts += 1
                if count == 0:
                    continue
                likelihood = 0
                for r in range(n):
                    likelihood += pair[r] * tips[c * n + r]
                total += count * log(likelihood)
                share = count / likelihood
                for r in range(n):
                    pair_slopes[r] += share * tips[c * n + r]
                for r in range(n):
                    tip_slopes[c * n + r] += share * pair[r]
            for r in range(n):
                root_slopes[r] += pair_slopes[r] * tips[a * n + r] * tips[b * n + r]
                tip_slopes[a * n + r] += pair_slopes[r] * root[r] * tips[b * n + r]
                tip_slopes[b * n + r] += pair_slopes[r] * root[r] * tips[a * n + r]
    return total


cdef class Table(Surface):
    """lnL of the pattern counts of (a, b, c) or of (a, b, (c, d)), with edges in pre-order.

    The pair (c, d) is treated as one tip that shows n * n things.
    """

    cdef const double[::1] counts
    cdef double[:, ::1] tips, tip_slopes
    cdef idx n_last

    def __init__(self, counts):
        n = len(counts)
        if n > MAX_STATES or counts.shape not in ((n,) * 3, (n,) * 4):
            raise ValueError("not a table of three or four sequences")
        super().__init__(n, 2 * counts.ndim - 3)
        self.counts = np.ascontiguousarray(counts, dtype=float).ravel()
        self.n_last = counts[0, 0].size
        self.tips, self.tip_slopes = np.zeros((2, 2 * n + self.n_last, n))

    cdef double evaluate(self) except? 1 nogil:
        cdef idx e, n = self.n, n_plain = 3 if self.n_edges == 3 else 2
        cdef const double *counts = &self.counts[0]
        cdef double *root = &self.values[0, 0]
        cdef double *tips = &self.tips[0, 0]
        cdef double *slopes = &self.slopes[0, 0]
        cdef double *tip_slopes = &self.tip_slopes[0, 0]
        cdef double total
        memset(slopes, 0, self.slopes.shape[0] * n * sizeof(double))
        memset(tip_slopes, 0, self.tips.shape[0] * n * sizeof(double))
        for e in range(n_plain):
            transpose(n, n, &self.values[1 + e * n, 0], &self.tips[e * n, 0])
        if n_plain == 2:
            self.join_pair()
        # With a constant size the compiler unrolls the loops.
        if n == 4:
            total = sum_patterns(4, self.n_last, counts, root, tips, slopes, tip_slopes)
        elif n == 16:
            total = sum_patterns(16, self.n_last, counts, root, tips, slopes, tip_slopes)
        else:
            total = sum_patterns(n, self.n_last, counts, root, tips, slopes, tip_slopes)
        for e in range(n_plain):
            transpose(n, n, &self.tip_slopes[e * n, 0], &self.slopes[1 + e * n, 0])
        if n_plain == 2:
            self.reverse_pair()
        return total

    cdef void join_pair(self) noexcept nogil:
        cdef idx c, d, r, s, n = self.n
        cdef const double *inner = &self.values[1 + 2 * n, 0]
        cdef double below[MAX_STATES]
        cdef double total
        for c in range(n):
            for d in range(n):
                for s in range(n):
                    below[s] = self.values[1 + 3 * n + s, c] * self.values[1 + 4 * n + s, d]
                for r in range(n):
                    total = 0
                    for s in range(n):
                        total += inner[r * n + s] * below[s]
                    self.tips[(2 + c) * n + d, r] = total

    cdef void reverse_pair(self) noexcept nogil:
        cdef idx c, d, r, s, n = self.n
        cdef const double *inner = &self.values[1 + 2 * n, 0]
        cdef double *inner_slopes = &self.slopes[1 + 2 * n, 0]
        cdef const double *above
        cdef double left, right, total
        for c in range(n):
            for d in range(n):
                above = &self.tip_slopes[(2 + c) * n + d, 0]
                for s in range(n):
                    left, right = self.values[1 + 3 * n + s, c], self.values[1 + 4 * n + s, d]
                    total = 0
                    for r in range(n):
                        total += above[r] * inner[r * n + s]
                        inner_slopes[r * n + s] += above[r] * left * right
                    self.slopes[1 + 3 * n + s, c] += total * right
                    self.slopes[1 + 4 * n + s, d] += total * left


include "triad_chart.pxi"
