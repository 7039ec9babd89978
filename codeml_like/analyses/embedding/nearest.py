"""The valid rate matrix whose exponential is closest to a transition matrix."""

from typing import Any, NamedTuple

import numpy as np

from ...engine import _triad
from .checks import logarithm, stochastic
from .climbs import Estimate, climb

_TOLERANCE = 1e-18  # of the squared distance
_N_RANDOM_STARTS = 12
_NEGLIGIBLE = 1e-10  # of a rate or a distance


class Nearest(NamedTuple):
    rates: np.ndarray  # Q: not negative off the diagonal, with rows that sum to 0
    matrix: np.ndarray  # exp(Q)
    distance: float  # the Frobenius norm of P - exp(Q)


def nearest_rate_matrix(matrix: Any) -> Nearest:
    """Minimise the Frobenius norm of P - exp(Q), for a matrix P whose rows sum to 1."""
    target = stochastic(matrix)
    n = len(target)
    principal = logarithm(target)
    fits = [_approach(target, principal, _TOLERANCE)]
    if fits[0].log_likelihood < -(_NEGLIGIBLE**2):
        fits.append(_approach(target, target, _TOLERANCE))
    # Other branches of the logarithm can do better only where some eigenvalue is small.
    if np.linalg.eigvals(target).real.min() < np.exp(-np.pi / 2) and len(fits) > 1:
        random = np.random.default_rng(0)
        for _ in range(_N_RANDOM_STARTS if n <= 20 else 1):
            fits.append(_approach(target, random.gamma(0.3, 12 / n, (n, n)), _TOLERANCE))
    best = max(fits, key=lambda fit: fit.log_likelihood)
    rates = np.where(best.rates[0] < _NEGLIGIBLE, 0, best.rates[0])
    rates -= np.diag(rates.sum(axis=1))
    return Nearest(rates, best.matrices[0], float(np.linalg.norm(target - best.matrices[0])))


def starting_rates(matrix: np.ndarray) -> np.ndarray:
    """The logarithm if it is valid, and otherwise the nearest rates that lie close to it."""
    rates = logarithm(matrix)
    if rates[~np.eye(len(rates), dtype=bool)].min() >= 0:
        return rates
    return _approach(matrix, rates, 1e-9).rates[0]


def _approach(target: np.ndarray, start: np.ndarray, tolerance: float) -> Estimate:
    surface = _triad.Closeness(np.ascontiguousarray(target))
    return climb(surface, np.ones(len(target)), start[None], [True], tolerance, floor=0)
