"""Standard errors and posteriors of a block of fitted pairs."""

from typing import Any

import numpy as np

_STEP = 1e-4  # in the log of a parameter
_KAPPA_OF_TWINS = 2.0


def standard_errors(
    block: Any, values: np.ndarray, is_free: np.ndarray, distances: np.ndarray
) -> np.ndarray:
    """From the observed information, by central differences of the exact gradient."""
    n_pairs, n_free = len(values), int(is_free.sum())
    steps = _STEP * np.eye(len(is_free))[is_free]
    moved = values[:, None, None] * np.exp([steps, -steps])
    chosen = np.arange(n_pairs).repeat(2 * n_free)
    slopes = block.slopes(chosen, moved.reshape(len(chosen), -1))[1].reshape(moved.shape)
    # In units of each value, so that the matrix is well scaled and yet that of the values.
    slopes = (slopes * np.exp([-steps, steps]))[..., is_free]
    information = (slopes[:, 1] - slopes[:, 0]) / (2 * _STEP)
    sizes, axes = np.linalg.eigh((information + information.swapaxes(1, 2)) / 2)
    is_flat = np.abs(sizes) < 1e-12
    covariance = axes / np.where(is_flat, np.inf, sizes)[:, None] @ axes.swapaxes(1, 2)
    variances = np.einsum("pii->pi", covariance) * values[:, is_free] ** 2
    variances[(axes**2 * is_flat[:, None]).sum(axis=2) > 1e-6] = np.nan

    # As in codeml, dN and dS take their errors from t and omega alone.
    n, s, dn, ds = distances.T
    share = n * dn / (n * dn + s * ds)
    by_omega = np.array([1 - share, -share]) * is_free[-1]
    of_t, of_both, of_omega = covariance[:, 0, 0], covariance[:, 0, -1], covariance[:, -1, -1]
    relative = of_t + 2 * by_omega * of_both + by_omega**2 * of_omega
    variances = np.column_stack([variances, relative.T * distances[:, 2:] ** 2])
    return np.sqrt(np.where(variances > 0, variances, np.nan))


def posteriors(
    block: Any,
    values: np.ndarray,
    is_free: np.ndarray,
    are_twins: np.ndarray,
    priors: tuple[float, ...],
) -> np.ndarray:
    """At the estimated exchange rates; identical sequences have none, and take kappa = 2."""
    held = values.copy()
    if is_free[1]:
        others = [1 / _KAPPA_OF_TWINS] * 4
        held[are_twins, 1:-1] = _KAPPA_OF_TWINS if len(is_free) == 3 else [1, *others]
    moments = block.posteriors(np.arange(len(held)), held, priors)
    t, t_squared, omega, omega_squared, product, positive = moments.T
    t_sd, omega_sd = np.sqrt(np.maximum([t_squared - t**2, omega_squared - omega**2], 1e-300))
    covariance = product - t * omega
    correlation = covariance / (t_sd * omega_sd)
    return np.column_stack([t, omega, t_sd, omega_sd, covariance, correlation, positive.clip(0, 1)])
