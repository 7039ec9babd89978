"""A survey of the ways in which a site could switch, for starts that no simpler model suggests.

The best optimum often has a rare and brief regime that makes a burst of changes. Each kind of
switching is pruned once, at a summit's synonymous times, and mixed with the best static classes.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from ..engine.optimiser import Summit
from ..engine.parameters import LENGTHS, Values
from ..engine.workspace import SINGLE
from ..models.base import MAX_OMEGA, SiteClasses, Switching
from .gene import Objective

# In units of the gene's mean omega.
_STATIC_OMEGAS = (0.0, 0.1, 0.25, 0.5, 1.0, 1.7, 3.0, 6.0, 15.0, 60.0)
_LOW_OMEGAS = (0.0, 0.3, 1.2, 4.0)
# Of the high regime: a site's visits over the whole tree, the share of the tree that one lasts,
# and the nonsynonymous changes that it makes.
_VISITS, _STAYS, _BURSTS = (0.03, 0.15, 0.7, 3.0), (0.01, 0.2), (0.7, 2.5, 8.0, 30.0)
_WEIGHT_ROUNDS = 12


def survey(objective: Objective, summit: Summit) -> Iterator[Summit]:
    """One place for each kind of switching."""
    model, counts = objective.model, objective.counts
    mixture, n_static = objective.mixture(summit.values), model.n_classes - 2
    times = summit.values[LENGTHS] / mixture.flux[0]
    neutral_changes = times.sum() * np.diff(mixture.rates.flux(np.array([0.0, 1.0])))[0]
    mean = float(np.clip(mixture.weights @ np.minimum(mixture.omegas, 3), 0.005, 2))
    omegas = np.multiply(mean, _STATIC_OMEGAS if n_static else ())
    static = np.zeros((0, len(counts)))
    if n_static:
        static = objective.at_other_omegas(summit.values, omegas[:, None], SINGLE)
    choices = np.array([(*own, -1) for own in combinations(range(len(omegas)), n_static)])

    def place(classes: SiteClasses, shares: np.ndarray, visits: float) -> Values:
        flux = mixture.rates.flux(classes.weights @ classes.omegas)
        switching = Switching(shares, 2 * visits / (times.sum() * flux))
        own = model.with_switching(classes, switching)
        return objective.space.bounded(summit.values | own | {LENGTHS: times * flux})

    for low, visits, stay, burst in product(_LOW_OMEGAS, _VISITS, _STAYS, _BURSTS):
        high = min(burst / (stay * neutral_changes), MAX_OMEGA)
        share = visits * burst / (high * neutral_changes)
        if high < 2 * low * mean or share > 0.9:
            continue
        shares, regimes = np.array([1 - share, share]), [low * mean, high]
        # A small weight for the regimes keeps the lengths within their bound.
        weights = np.append(np.ones(n_static), shares / 10)
        trial = SiteClasses(weights / weights.sum(), np.append([mean] * n_static, regimes))
        switching = objective.by_class(place(trial, shares, visits), SINGLE)[-1]
        best, weights, by_pattern = _best_mixture(np.vstack([static, switching]), choices, counts)
        weights = np.append(weights[:-1], weights[-1] * shares)
        chosen = omegas[best[:-1]]
        classes = SiteClasses(weights, np.append(chosen + mean / 100, regimes))
        yield Summit(place(classes, shares, visits), by_pattern @ counts, by_pattern, False)


def _best_mixture(
    logs: np.ndarray, choices: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best choice of rows, their weights, and the patterns' lnL. By EM with double steps."""
    top = logs.max(axis=0)
    rows = (np.exp(logs - top) + 1e-100)[choices]
    weights = np.full((len(choices), 1, choices.shape[1]), 1 / choices.shape[1])
    for _ in range(_WEIGHT_ROUNDS):
        weights *= ((counts / (weights @ rows)) @ rows.swapaxes(1, 2)) ** 2
        weights /= weights.sum(axis=2, keepdims=True)
    by_pattern = np.log(weights @ rows)[:, 0] + top
    best = (by_pattern @ counts).argmax()
    off_bounds = weights[best, 0] + 1e-3
    return choices[best], off_bounds / off_bounds.sum(), by_pattern[best]
