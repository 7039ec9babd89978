"""Felsenstein's pruning over subtree patterns, and its reverse pass.

All numbers live in one store of padded rows. A step multiplies the messages of a node's two
children, rescales the product by a power of two where it is small, and carries it up the branch.
Products are not kept: the reverse pass forms them again, which costs less than fetching them.

Four states have a path of their own, which is built into this module to spare an import.
"""

from libc.math cimport frexp, ldexp
from libc.string cimport memset

from vector cimport (
    Kernels, fill_offsets, flush_denormals, idx, real, restore_denormals, transpose,
    widest_kernels,
)

import numpy as np

include "four_states.pxi"

cdef enum:
    CHUNK = 96  # rows worked on at a time

cdef bint SINGLE = sizeof(real) == 4
cdef real RESCALE_BELOW = 1e-7 if SINGLE else 1e-40


cdef struct Step:
    # Places in the store are row numbers. Row 0 is all ones, and stands for a missing child.
    idx message  # where the result goes; at the root, the class
    idx n_rows
    idx transition  # -1 without a branch
    idx left  # -1 at a tip
    idx right
    idx left_size
    idx right_size
    idx first  # the node's first entry in `below`; at a tip, its first entry in `sum_starts`
    idx n_sums  # at a tip, how many of the last rows are sums of rows of the transition matrix


cdef class Pruner:
    """Runs the steps of some site classes over one block of patterns."""

    cdef const Kernels *kernels
    cdef idx n, width, n_classes
    cdef const idx[:, ::1] steps
    cdef const int[:, ::1] below
    cdef const int[::1] sum_starts, sum_states
    cdef const real[::1] ones
    cdef idx[::1] row_at

    def __init__(
        self, steps, below, sum_starts, sum_states, idx n_classes, idx n_states, idx width,
        idx vector_bytes,
    ):
        self.kernels = widest_kernels(vector_bytes)
        self.steps, self.below = steps, below
        self.sum_starts, self.sum_states = sum_starts, sum_states
        self.ones = np.ones(len(sum_states) + 1, dtype=np.single if SINGLE else np.double)
        self.n, self.width, self.n_classes = n_states, width, n_classes
        self.row_at = np.empty(max(n_states, <idx>CHUNK), dtype=np.intp)
        fill_offsets(&self.row_at[0], self.row_at.shape[0], width)

    def forward(
        self,
        real[::1] store,  # holds the transition matrices; updated
        int[::1] exponents,  # out: the power of two that each row of `store` is to be taken times
        real[::1] scratch,  # from scratch_size
        const real[:, ::1] roots,  # (n_classes, width)
        real[:, ::1] likelihoods,  # out: (n_classes, n_patterns)
        int[:, ::1] likelihood_exponents,  # out: like `likelihoods`
    ):
        cdef idx s, i, start, count, width = self.width
        cdef idx first_root = self.steps.shape[0] - self.n_classes
        cdef const Step *step
        cdef real *product
        cdef int *powers
        cdef const int *left_rows
        cdef const int *right_rows
        cdef unsigned mode
        with nogil:
            mode = flush_denormals()
            store[:width] = 1.0
            exponents[0] = 0
            for s in range(self.steps.shape[0]):
                step = <const Step *>&self.steps[s, 0]
                if step.left < 0:
                    self.show_tip(step, &store[0])
                    memset(&exponents[step.message], 0, step.n_rows * sizeof(int))
                    continue
                for start from 0 <= start < step.n_rows by CHUNK:
                    count = min(step.n_rows - start, <idx>CHUNK)
                    product = &scratch[0]
                    if s >= first_root:
                        powers = &likelihood_exponents[step.message, start]
                    else:
                        powers = &exponents[step.message + start]
                        if step.transition < 0:
                            product = &store[(step.message + start) * width]
                    self.join(step, start, count, &store[0], product, powers)
                    left_rows = &self.below[0, step.first + start]
                    right_rows = &self.below[1, step.first + start]
                    for i in range(count):
                        powers[i] += exponents[step.left + left_rows[i]]
                        powers[i] += exponents[step.right + right_rows[i]]
                    if s >= first_root:
                        for i in range(count):
                            likelihoods[step.message, start + i] = self.kernels.dot(
                                width, product + i * width, &roots[step.message, 0]
                            )
                    elif step.transition >= 0:
                        self.carry(
                            count, product, &store[step.transition * width],
                            &store[(step.message + start) * width],
                        )
            restore_denormals(mode)

    def backward(
        self,
        const real[::1] store,  # as `forward` left it
        real[::1] adjoints,  # out: like `store`; the transition matrices' rows are the result
        real[::1] scratch,
        const real[:, ::1] roots,
        const real[:, ::1] seeds,  # the adjoint of `likelihoods`
        real[:, ::1] root_adjoints,  # updated: like `roots`
    ):
        cdef idx s, i, start, count, width = self.width
        cdef idx first_root = self.steps.shape[0] - self.n_classes
        cdef const Step *step
        cdef real *product = &scratch[0]
        cdef real *share
        cdef real *flipped = product + 2 * CHUNK * width
        cdef int powers[CHUNK]
        cdef unsigned char[::1] in_use = np.zeros(store.shape[0] // width, dtype=np.uint8)
        cdef unsigned mode
        with nogil:
            mode = flush_denormals()
            memset(flipped, 0, self.n * width * sizeof(real))
            for s in reversed(range(self.steps.shape[0])):
                step = <const Step *>&self.steps[s, 0]
                if step.transition >= 0:
                    self.clear_once(&adjoints[0], &in_use[0], step.transition, self.n)
                if step.left < 0:
                    self.reverse_tip(step, &adjoints[0])
                    continue
                self.clear_once(&adjoints[0], &in_use[0], step.left, step.left_size)
                self.clear_once(&adjoints[0], &in_use[0], step.right, step.right_size)
                if step.transition >= 0:
                    transpose(self.n, width, &store[step.transition * width], flipped)
                for start from 0 <= start < step.n_rows by CHUNK:
                    count = min(step.n_rows - start, <idx>CHUNK)
                    self.join(step, start, count, &store[0], product, powers)
                    share = product + CHUNK * width
                    if s >= first_root:
                        self.gather_adjoint(
                            1, count, &seeds[step.message, start], 0, 1, product,
                            &root_adjoints[step.message, 0],
                        )
                        self.kernels.multiply(
                            count, 1, width, &seeds[step.message, start], 1, 0,
                            &roots[step.message, 0], &self.row_at[0], share, &self.row_at[0], False,
                        )
                    elif step.transition >= 0:
                        self.gather_adjoint(
                            self.n, count, product, 1, width,
                            &adjoints[(step.message + start) * width],
                            &adjoints[step.transition * width],
                        )
                        self.carry(count, &adjoints[(step.message + start) * width], flipped, share)
                    else:
                        share = &adjoints[(step.message + start) * width]
                    for i in range(count):
                        if powers[i]:
                            self.scale(share + i * width, powers[i])
                    self.kernels.split(
                        count, width, share,
                        &store[step.left * width], &self.below[0, step.first + start],
                        &store[step.right * width], &self.below[1, step.first + start],
                        &adjoints[step.left * width], &adjoints[step.right * width],
                    )
            restore_denormals(mode)

    cdef void join(
        self, const Step *step, idx start, idx count, const real *store, real *product,
        int *powers,
    ) noexcept nogil:
        cdef real sums[CHUNK]
        cdef idx i
        self.kernels.join(
            count, self.width, store + step.left * self.width, &self.below[0, step.first + start],
            store + step.right * self.width, &self.below[1, step.first + start], product, sums,
        )
        for i in range(count):
            powers[i] = 0
            if 0 < sums[i] < RESCALE_BELOW:
                frexp(sums[i], powers + i)
                self.scale(product + i * self.width, powers[i])

    cdef void scale(self, real *row, int power) noexcept nogil:
        cdef real factor = <real>ldexp(1.0, -power)
        cdef idx j
        for j in range(self.width):
            row[j] *= factor

    cdef void carry(
        self, idx count, const real *rows, const real *matrix, real *out
    ) noexcept nogil:
        self.kernels.multiply(
            count, self.n, self.width, rows, self.width, 1, matrix, &self.row_at[0], out,
            &self.row_at[0], False,
        )

    cdef void gather_adjoint(
        self, idx height, idx count, const real *weights, idx row_step, idx step,
        const real *rows, real *out,
    ) noexcept nogil:
        self.kernels.multiply(
            height, count, self.width, weights, row_step, step, rows, &self.row_at[0], out,
            &self.row_at[0], True,
        )

    cdef void clear_once(
        self, real *adjoints, unsigned char *in_use, idx first, idx n_rows
    ) noexcept nogil:
        # Clearing just before the first use finds the rows in cache when they are needed.
        if not in_use[first]:
            in_use[first] = True
            memset(adjoints + first * self.width, 0, n_rows * self.width * sizeof(real))

    cdef void show_tip(self, const Step *step, real *store) noexcept nogil:
        """A plain state's message is a row of the transition matrix; the others are sums."""
        if step.n_sums:
            self.kernels.combine(
                step.n_sums, self.width, &self.sum_starts[step.first], &self.sum_states[0],
                &self.ones[0], store + step.transition * self.width,
                store + (step.transition + self.n) * self.width, False,
            )

    cdef void reverse_tip(self, const Step *step, real *adjoints) noexcept nogil:
        cdef idx i, e, j
        cdef real *matrix = adjoints + step.transition * self.width
        cdef real *row
        cdef const real *source
        for i in range(step.n_sums):
            source = matrix + (self.n + i) * self.width
            for e in range(self.sum_starts[step.first + i], self.sum_starts[step.first + i + 1]):
                row = matrix + self.sum_states[e] * self.width
                for j in range(self.width):
                    row[j] += source[j]


def scratch_size(idx n_states, idx width):
    return (2 * CHUNK + n_states) * width
