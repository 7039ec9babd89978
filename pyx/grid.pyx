"""Sums over a grid of mixtures, for Bayes empirical Bayes.

A grid point pairs one column of `weights` with one row of `members`, which picks each class's
row of the site likelihoods in `table`.
"""

from libc.math cimport log

from vector cimport Kernels, fill_offsets, flush_denormals, idx, restore_denormals, widest_kernels

import numpy as np

cdef enum:
    RUN = 24  # factors between rescalings; with weights above 1e-6, nothing underflows

cdef double SMALL = 1e-150


def log_likelihoods(
    const double[:, ::1] weights,  # (n_classes, n_weightings), n_weightings a multiple of 8
    const idx[:, ::1] members,  # (n_choices, n_classes)
    const double[:, ::1] table,  # (n_rows, n_patterns), positive
    const double[::1] counts,  # (n_patterns,), whole numbers
):
    """lnL at every point, (n_choices, n_weightings)."""
    cdef const Kernels *kernels = widest_kernels(64)
    cdef idx n_classes = weights.shape[0], width = weights.shape[1], n_patterns = table.shape[1]
    cdef idx choice, start, count, factors, i, j, k, _
    result = np.zeros((members.shape[0], width))
    cdef double[:, ::1] out = result
    cdef double[:, ::1] sites = np.empty((RUN, n_classes)), mixed = np.empty((RUN + 1, width))
    cdef idx[::1] row_at = np.empty(max(n_classes, <idx>RUN), dtype=np.intp)
    cdef double *product = &mixed[RUN, 0]
    cdef double largest, common
    cdef unsigned mode
    with nogil:
        mode = flush_denormals()
        fill_offsets(&row_at[0], row_at.shape[0], width)
        for choice in range(members.shape[0]):
            # Multiplying the sites, with one logarithm at the end, is many times faster.
            mixed[RUN, :] = 1
            common, factors = 0, 0
            for start from 0 <= start < n_patterns by RUN:
                count = min(n_patterns - start, <idx>RUN)
                for i in range(count):
                    largest = 0
                    for k in range(n_classes):
                        largest = max(largest, table[members[choice, k], start + i])
                    for k in range(n_classes):
                        sites[i, k] = table[members[choice, k], start + i] / largest
                    common += counts[start + i] * log(largest)
                kernels.multiply(
                    count, n_classes, width, &sites[0, 0], n_classes, 1, &weights[0, 0],
                    &row_at[0], &mixed[0, 0], &row_at[0], False,
                )
                for i in range(count):
                    for _ in range(<idx>counts[start + i]):
                        for j in range(width):
                            product[j] *= mixed[i, j]
                        factors += 1
                        if factors % RUN == 0:
                            rescale(width, product, &out[choice, 0])
            for j in range(width):
                out[choice, j] += common + log(product[j])
        restore_denormals(mode)
    return result


cdef void rescale(idx width, double *product, double *logs) noexcept nogil:
    cdef idx j
    for j in range(width):
        if product[j] < SMALL:
            product[j] /= SMALL
            logs[j] += log(SMALL)


def row_posteriors(
    const double[:, ::1] weights,
    const idx[:, ::1] members,
    const double[:, ::1] table,
    const double[:, ::1] posterior,  # (n_choices, n_weightings); points of 0 are passed over
):
    """The probability that each pattern belongs to each row of `table`."""
    cdef idx n_classes = weights.shape[0], n_patterns = table.shape[1], choice, point, k, h
    result = np.zeros((table.shape[0], n_patterns))
    cdef double[:, ::1] out = result
    cdef double[::1] work = np.empty(n_patterns)
    cdef double *share = &work[0]
    cdef const double *row
    cdef double *total
    cdef double weight
    with nogil:
        for choice in range(posterior.shape[0]):
            for point in range(posterior.shape[1]):
                if posterior[choice, point] == 0:
                    continue
                work[:] = 0
                for k in range(n_classes):
                    weight, row = weights[k, point], &table[members[choice, k], 0]
                    for h in range(n_patterns):
                        share[h] += weight * row[h]
                weight = posterior[choice, point]
                for h in range(n_patterns):
                    share[h] = weight / share[h]
                for k in range(n_classes):
                    weight, total = weights[k, point], &out[members[choice, k], 0]
                    for h in range(n_patterns):
                        total[h] += weight * share[h]
    return result * table
