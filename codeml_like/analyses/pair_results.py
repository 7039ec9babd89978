"""What a pairwise job finds."""

from typing import NamedTuple

import numpy as np

from .results import Divergence


class Pairs(NamedTuple):
    """Every array has a row for each pair, in codeml's order: (2, 1), (3, 1), (3, 2), ..."""

    first: np.ndarray
    second: np.ndarray  # the earlier sequence
    log_likelihood: np.ndarray
    converged: np.ndarray
    is_unreachable: np.ndarray  # whether any site's codons cannot change into each other
    values: np.ndarray  # t, kappa or five exchangeabilities, omega
    distances: np.ndarray  # N, S, dN, dS
    # Of the free values, and then of dN and dS. NaN where the variance is not positive.
    standard_errors: np.ndarray | None
    posterior: np.ndarray | None  # the columns of POSTERIOR

    @property
    def divergence(self) -> Divergence:
        n, s, dn, ds = self.distances.T
        return Divergence(self.values[:, 0], n, s, self.values[:, -1], dn, ds)

    def at(self, rows: slice) -> Pairs:
        return Pairs._make(None if column is None else column[rows] for column in self)


POSTERIOR = ("t", "omega", "t_sd", "omega_sd", "covariance", "correlation", "p_positive")
