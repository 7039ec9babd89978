"""Mixtures of site classes: their likelihood, a table to interpolate it in, and their quantiles."""

from libc.math cimport M_PI, asin, cos, erfc, exp, fabs, lgamma, log, log1p, sin, sqrt, tanh

from vector cimport Kernels, fill_offsets, flush_denormals, idx, restore_denormals, widest_kernels

import numpy as np

include "cdfs.pxi"
include "climb.pxi"
include "mix.pxi"
include "mixture_medians.pxi"

cdef enum:
    N_TERMS = 3  # of the dependence on a rate
    N_ROWS = 4 * N_TERMS  # values and bends, at the knots on either side


def mix(const double[::1] weights, by_class):
    """From the classes' log-likelihoods, the mixture's, and each class's likelihood over it."""
    by_pattern, ratios = np.empty(by_class.shape[1]), np.array(by_class, order="C")
    mix_table(weights, ratios, by_pattern)
    return by_pattern, ratios


cdef void mix_table(
    const double[::1] weights, double[:, ::1] by_class, double[::1] by_pattern
) noexcept nogil:
    mix_rows(
        weights.shape[0], by_pattern.shape[0], &weights[0], &by_class[0, 0], by_class.shape[1],
        &by_pattern[0],
    )


cdef class Table:
    """A mixture whose classes have, on each type of branch, a position and a rate.

    A pattern's log-likelihood in a class is a sum over types. Each term is a natural cubic spline
    in the position, and a + b log(rate) + c rate.
    """

    cdef const Kernels *kernels
    cdef const double[::1] knots, counts
    cdef const double[:, :, :, :, ::1] rows  # (type, knot, value or bend, term, padded pattern)
    cdef idx n_classes, n_types, width
    cdef idx row_at[N_ROWS]
    cdef double[::1] weights, rates, by_pattern, weight_slopes, rate_slopes
    cdef double[:, ::1] positions, position_slopes, ratios

    def __init__(self, knots, rows, counts, idx n_classes):
        self.kernels = widest_kernels(64)
        self.knots, self.rows, self.counts = knots, rows, counts
        self.n_classes, self.n_types, self.width = n_classes, len(rows), rows.shape[4]
        fill_offsets(self.row_at, N_ROWS, self.width)
        self.weights, self.weight_slopes = np.empty((2, n_classes))
        self.rates, self.rate_slopes = np.empty((2, self.n_types))
        self.positions, self.position_slopes = np.empty((2, n_classes, self.n_types))
        self.by_pattern, self.ratios = np.empty(len(counts)), np.empty((n_classes, self.width))

    def evaluate(self, const double[::1] weights, positions, const double[::1] rates):
        """lnL, and that of each pattern."""
        self.weights[:], self.rates[:] = weights, rates
        np.asarray(self.positions)[:] = positions
        return self.forward(), np.array(self.by_pattern)

    def slopes(self):
        """Once after `evaluate`: in the weights, the positions and the rates."""
        self.backward()
        return tuple(map(np.array, (self.weight_slopes, self.position_slopes, self.rate_slopes)))

    cdef const double *basis(
        self, idx k, idx kind, double *values, double *by_position, double *by_rate
    ) noexcept nogil:
        """The weights of the N_ROWS rows that start at the result, and their two slopes."""
        cdef double position = self.positions[k, kind], rate = self.rates[kind]
        cdef idx i, j, knot = 0
        while knot + 2 < self.knots.shape[0] and position > self.knots[knot + 1]:
            knot += 1
        cdef double span = self.knots[knot + 1] - self.knots[knot]
        cdef double b = (position - self.knots[knot]) / span, a = 1 - b, c = span * span / 3
        cdef double[4] across = [a, (a * a - 1) * a * c, b, (b * b - 1) * b * c]
        cdef double[4] rises = [-1, (1 - 3 * a * a) * c, 1, (3 * b * b - 1) * c]
        cdef double[N_TERMS] terms = [1, log(rate), rate]
        cdef double[N_TERMS] growths = [0, 1 / rate, 1]
        for i in range(4):
            for j in range(N_TERMS):
                values[i * N_TERMS + j] = across[i] * terms[j]
                by_position[i * N_TERMS + j] = rises[i] * terms[j] / span
                by_rate[i * N_TERMS + j] = across[i] * growths[j]
        return &self.rows[kind, knot, 0, 0, 0]

    cdef double forward(self) noexcept nogil:
        cdef double values[N_ROWS]
        cdef double unused[N_ROWS]
        cdef const double *rows
        cdef idx k, kind
        for k in range(self.n_classes):
            for kind in range(self.n_types):
                rows = self.basis(k, kind, values, unused, unused)
                self.kernels.multiply(
                    1, N_ROWS, self.width, values, 0, 1, rows, self.row_at, &self.ratios[k, 0],
                    self.row_at, kind > 0,
                )
        mix_table(self.weights, self.ratios, self.by_pattern)
        return dot(self.counts.shape[0], &self.counts[0], &self.by_pattern[0])

    cdef void backward(self) noexcept nogil:
        cdef double unused[N_ROWS]
        cdef double by_position[N_ROWS]
        cdef double by_rate[N_ROWS]
        cdef double sums[N_ROWS]
        cdef const double *rows
        cdef double *shares
        cdef idx k, kind, i
        self.rate_slopes[:] = 0
        for k in range(self.n_classes):
            shares = &self.ratios[k, 0]
            self.weight_slopes[k] = dot(self.counts.shape[0], &self.counts[0], shares)
            for i in range(self.counts.shape[0]):
                shares[i] *= self.counts[i] * self.weights[k]
            for kind in range(self.n_types):
                rows = self.basis(k, kind, unused, by_position, by_rate)
                for i in range(N_ROWS):
                    sums[i] = self.kernels.dot(self.width, shares, rows + i * self.width)
                self.position_slopes[k, kind] = dot(N_ROWS, sums, by_position)
                self.rate_slopes[kind] += dot(N_ROWS, sums, by_rate)


include "mixture_chart.pxi"
