"""Likelihoods, estimates and posteriors of pairs of codon sequences, many pairs to a call."""

import numpy as np

from libc.math cimport INFINITY, exp, fabs, log, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset
from vector cimport (
    MAX_LANES, Kernels, fill_offsets, flush_denormals, idx, restore_denormals, widest_kernels,
)

cdef enum:
    WIDTH = 64
    AREA = WIDTH * WIDTH
    MAX_ENTRIES = 10 * WIDTH
    MAX_CELLS = WIDTH * (WIDTH + 1) // 2
    MAX_PARAMETERS = 7
    MAX_TERMS = 4096

cdef double IMPOSSIBLE = 1e-80  # codeml's likelihood for a site that cannot arise
cdef double NO_FLUX = 1e-30  # keeps the scale defined when no change is possible

include "pairs_matrix.pxi"
include "pairs_series.pxi"
include "pairs_likelihood.pxi"
include "pairs_step.pxi"
include "pairs_climb.pxi"
include "pairs_posterior.pxi"


cdef class PairBlock(PairPosterior):
    """Some pairs, for one thread. Methods take `chosen` pairs, and a row of `values` for each."""

    cdef const unsigned char[:, ::1] states
    cdef const idx[::1] firsts, seconds
    cdef const double[:, ::1] all_frequencies, all_arrivals

    def hold(
        self,
        states,  # (n_sequences, n_sites)
        firsts,  # (n_pairs,), rows of `states`
        seconds,
        frequencies,  # (n_pairs, n_states)
        arrivals,  # (n_pairs, n_slots)
    ):
        self.states, self.firsts, self.seconds = states, firsts, seconds
        self.all_frequencies, self.all_arrivals = frequencies, arrivals

    cdef void load(self, idx pair) noexcept nogil:
        self.frequencies = &self.all_frequencies[pair, 0]
        self.arrivals = &self.all_arrivals[pair, 0]
        self.lay_out()
        self.count(
            &self.states[self.firsts[pair], 0],
            &self.states[self.seconds[pair], 0],
            self.states.shape[1],
        )

    def fit(self, const idx[::1] chosen, double[:, ::1] values, double[:, ::1] known=None):
        """Sets `values` to the estimates. With summits already `known`, in rows of values and lnL,
        it starts from `values`, and lnL is -inf where it finds the same again.

        Returns rows of lnL, whether it converged, the number of unreachable sites, and the
        synonymous and nonsynonymous flux at omega = 1.
        """
        result = np.empty((chosen.shape[0], 5))
        cdef double[:, ::1] out = result
        cdef idx row
        cdef unsigned mode
        with nogil:
            mode = flush_denormals()
            for row in range(chosen.shape[0]):
                self.load(chosen[row])
                if known is None:
                    self.guess(&values[row, 0])
                out[row, 1] = self.climb(
                    &values[row, 0], &out[row, 0], NULL if known is None else &known[row, 0]
                )
                out[row, 2] = self.n_unreachable
                self.neutral_fluxes(&values[row, 0], &out[row, 3])
            restore_denormals(mode)
        return result

    def slopes(self, const idx[::1] chosen, const double[:, ::1] values):
        """lnL, and its gradient in the logs of the parameters: 0 for fixed ones."""
        totals = np.empty(chosen.shape[0])
        gradients = np.empty((chosen.shape[0], self.n_parameters))
        cdef double[::1] total = totals
        cdef double[:, ::1] gradient = gradients
        cdef double information[SQUARE]
        cdef idx row
        with nogil:
            for row in range(chosen.shape[0]):
                self.load(chosen[row])
                total[row] = self.evaluate(
                    &values[row, 0], TOLERANCE, &gradient[row, 0], information
                )
        return totals, gradients

    def posteriors(self, const idx[::1] chosen, const double[:, ::1] values, priors):
        """Rows of the means of t, t^2, omega, omega^2 and t omega, and P(omega > 1)."""
        result = np.empty((chosen.shape[0], N_MOMENTS + 1))
        cdef double[:, ::1] out = result
        cdef idx row
        cdef unsigned mode
        self.prepare(priors, self.states.shape[1])
        with nogil:
            mode = flush_denormals()
            for row in range(chosen.shape[0]):
                self.load(chosen[row])
                self.summarise(&values[row, 0], &out[row, 0])
            restore_denormals(mode)
        return result
