"""Bayes empirical Bayes with too many clades to visit every level of their omegas.

Levels are drawn from an approximation of the posterior. Each distinct one is summed exactly over
the rest of the grid, and divided by its chance of being drawn at all (the Horvitz-Thompson
estimator). Levels that carry much of the posterior are sure to be drawn and so add no error, and
with ever more draws the result becomes the exact sum.

The approximation is a mixture. In each of its members the clades are independent, and each has
its conditional posterior given the other clades at some *centre*.
"""

from functools import partial

import numpy as np

from .grid_sums import GridSums, Moments, Sums, log_sum

_N_PILOT_DRAWS = 600
_N_CENTRES = 6
_MOST_ASCENTS = 4
_POINTS_PER_BATCH = 20_000  # on which the sites' posteriors are summed
_NO_MASS = -20.0  # the log of a share of the posterior that no sampling error could make matter


def sampled_sums(sums: GridSums, estimates: np.ndarray, moments: Moments, n_draws: int) -> Sums:
    """`estimates` are the clades' omegas at the optimum."""
    random = np.random.default_rng(0)
    axes: np.ndarray = np.array(sums.clade_axes)
    gaps: np.ndarray = axes - estimates[:, None]
    nearest = np.abs(gaps).argmin(axis=1)
    # The grid is coarse and bounded, so its highest peak need not be the one at the estimates.
    starts = [nearest, *(np.full(len(nearest), level) for level in (0, 2, 5, 9))]
    members = peaks = _peaks(sums, np.array(starts))
    for is_last in (False, True):
        levels, log_factors = _draw(random, members, _N_PILOT_DRAWS)
        logs = sums.log_masses(levels) + log_factors
        logs -= log_sum(logs.ravel(), axis=0)
        shares = np.exp(logs).sum(axis=0)
        centres = levels[random.choice(len(levels), _N_CENTRES, p=shares)]
        fresh = _conditionals(sums, centres)[0]
        members = np.concatenate([members if is_last else peaks, fresh])
    sums.keep_shared(log_sum(logs, axis=1) > _NO_MASS)
    return sums.total(*_draw(random, members, n_draws), moments, partial(_thinned, random))


def _conditionals(sums: GridSums, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each clade's posterior given the others, (n_centres, n_clades, 10), and the centres' logs."""
    n_clades = centres.shape[1]
    is_varied = np.eye(n_clades, dtype=bool)[:, None]
    lines = np.where(is_varied, np.arange(10)[:, None], centres[:, None, None])
    distinct, places = np.unique(lines.reshape(-1, n_clades), axis=0, return_inverse=True)
    logs = log_sum(sums.log_masses(distinct), axis=0)[places].reshape(lines.shape[:-1])
    heights = logs[np.arange(len(centres)), 0, centres[:, 0]]
    return np.exp(logs - log_sum(logs, axis=2)[..., None]), heights


def _peaks(sums: GridSums, centres: np.ndarray) -> np.ndarray:
    """The conditional posteriors where climbs from the `centres` end, if they carry any mass."""
    for _ in range(_MOST_ASCENTS):
        conditionals, heights = _conditionals(sums, centres)
        at_centres = np.take_along_axis(conditionals, centres[..., None], axis=2)[..., 0]
        if (at_centres > 0.999 * conditionals.max(axis=2)).all():
            break
        centres = np.unique(conditionals.argmax(axis=2), axis=0)
    masses = heights - np.log(at_centres + 1e-300).sum(axis=1)
    return conditionals[masses > masses.max() + _NO_MASS]


def _draw(
    random: np.random.Generator, members: np.ndarray, n_draws: int
) -> tuple[np.ndarray, np.ndarray]:
    """Distinct levels, and the log of one over the chance that each is among them."""
    n_clades = members.shape[1]
    # Clades vary more than they do with the others held, and no level may be out of reach.
    members = members ** (1 - 0.5 / np.sqrt(n_clades + 1)) + 0.005 / n_clades
    members /= members.sum(axis=2, keepdims=True)
    n_each = -(-n_draws // len(members))
    draws = [
        np.column_stack([random.choice(10, n_each, p=shares) for shares in member])
        for member in members
    ]
    levels = np.unique(np.concatenate(draws), axis=0)
    chances = np.array([member[np.arange(n_clades), levels].prod(axis=1) for member in members])
    return levels, -np.log(-np.expm1(n_each * np.log1p(-chances).sum(axis=0)))


def _thinned(random: np.random.Generator, posterior: np.ndarray) -> np.ndarray:
    """The same total on fewer points, each with its own mass on average (systematic sampling)."""
    cumulative = np.cumsum(posterior)
    if np.count_nonzero(posterior) <= _POINTS_PER_BATCH:
        return posterior
    unit = cumulative[-1] / _POINTS_PER_BATCH
    counts = np.diff(np.floor(cumulative / unit + random.random()), prepend=0)
    return (unit * counts).reshape(posterior.shape)
