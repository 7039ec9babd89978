"""Starts that lead to the best optimum of the discrete, continuous and mixed models.

Slowly evolving sites have one optimum. Saturated ones have many, so they get more starts, which
are the same in every run.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .climbs import (
    Estimate,
    em_step,
    fit_continuous,
    fit_discrete,
    fit_homogeneous,
    fit_mixed,
    highest,
    plain_matrices,
)
from .labels import relabelled
from .nearest import starting_rates
from .tables import Problem

SAME = 1e-6  # in lnL
STABLE = 0.01  # the most that the two staged fits of the mixed model may differ by
_SATURATED = 0.6  # a probability of no change below which more starts are tried
_N_EM_STEPS = 3
_N_DISCRETE_STARTS = 10  # random ones
_N_CONTINUOUS_STARTS = 4
_SMALL_TREE = 5  # edges. Wilder starts pay only up to this size.
_N_BASINS = 3  # of the discrete model, from which a nested model starts


class Mixed(NamedTuple):
    estimate: Estimate  # the best found
    first: float  # lnL from the homogeneous fit
    second: float  # lnL from the discrete fit

    @property
    def is_stable(self) -> bool:
        return abs(self.first - self.second) <= STABLE


class Fits(NamedTuple):
    homogeneous: Estimate
    discrete: Estimate
    continuous: Estimate | None
    mixed: dict[int, Mixed]  # by the edge that is continuous
    # The lnL that each start led to.
    discrete_ends: tuple[float, ...] = ()
    continuous_ends: tuple[float, ...] = ()

    def statistic(self, edge: int) -> float:
        gain = self.discrete.log_likelihood - self.mixed[edge].estimate.log_likelihood
        return gain if gain > SAME else 0.0


def staged_fits(
    problem: Problem, edges: Sequence[int] = (), with_continuous: bool = True, effort: int = 1
) -> Fits:
    """The paper's stages: homogeneous, mixed for each of `edges`, discrete, and mixed again.

    An `effort` above 1 multiplies the random starts, and uses them whatever the data.
    """
    surface = problem.surface
    homogeneous = fit_homogeneous(surface, problem.frequencies)
    firsts = {e: fit_mixed(surface, homogeneous, e, homogeneous.rates[e]) for e in edges}
    by_matrices = _discrete_fits(problem, list(firsts.values()) or [homogeneous], effort)
    basins = _basins(problem, by_matrices)
    if effort == 1 and not _is_saturated(basins[0]):
        effort = 0
    by_rates = _continuous_fits(problem, homogeneous, basins, effort) if with_continuous else []
    continuous = highest(*by_rates) if by_rates else None
    mixed = {e: _mixed(problem, e, firsts[e], basins, continuous, effort) for e in edges}

    # A nested model may have found a hill that the discrete one has not.
    nested = [fit.estimate for fit in mixed.values()] + ([continuous] if continuous else [])
    climbed = [fit_discrete(surface, fit.root, fit.matrices) for fit in nested]
    discrete = highest(basins[0], *climbed, *(_as_discrete(fit) for fit in nested))
    ends = _heights(by_matrices + climbed), _heights(by_rates)
    return Fits(homogeneous, relabelled(discrete, problem.tree), continuous, mixed, *ends)


def _heights(fits: Sequence[Estimate]) -> tuple[float, ...]:
    return tuple(fit.log_likelihood for fit in fits)


def _as_discrete(fit: Estimate) -> Estimate:
    return fit._replace(rates=np.zeros_like(fit.rates))


def _is_saturated(fit: Estimate) -> bool:
    return bool(fit.matrices.diagonal(axis1=1, axis2=2).min() < _SATURATED)


def _random_starts(problem: Problem, count: int, stay: float) -> Iterator[tuple[np.ndarray, ...]]:
    """Root frequencies, and matrices with at least `stay` on the diagonal."""
    n, n_edges = problem.surface.n, problem.surface.n_edges
    random = np.random.default_rng(count)
    for _ in range(count):
        rows = random.dirichlet(np.ones(n), (n_edges, n))
        yield random.dirichlet(np.full(n, 3)), stay * np.eye(n) + (1 - stay) * rows


def _discrete_fits(problem: Problem, starts: Sequence[Estimate], effort: int) -> list[Estimate]:
    surface = problem.surface
    plain = problem.frequencies, plain_matrices(surface)
    for _ in range(_N_EM_STEPS):
        plain = em_step(surface, *plain)
    fits = [fit_discrete(surface, *plain)]
    fits += [fit_discrete(surface, start.root, start.matrices) for start in starts]
    if effort > 1 or _is_saturated(highest(*fits)):
        stay = 0.3 if surface.n_edges <= _SMALL_TREE else 0.6
        random = _random_starts(problem, effort * _N_DISCRETE_STARTS, stay)
        fits += [fit_discrete(surface, *start) for start in random]
    return fits


def _basins(problem: Problem, fits: Sequence[Estimate]) -> list[Estimate]:
    """The highest distinct optima, best first."""
    basins: list[Estimate] = []
    while fits and len(basins) < _N_BASINS:
        basins.append(relabelled(highest(*fits), problem.tree))
        fits = [fit for fit in fits if fit.log_likelihood < basins[-1].log_likelihood - STABLE]
    return basins


def _continuous_fits(
    problem: Problem, homogeneous: Estimate, basins: Sequence[Estimate], effort: int
) -> list[Estimate]:
    surface = problem.surface
    fits = [fit_continuous(surface, homogeneous.root, homogeneous.rates)]
    for basin in basins:
        if _has_room(highest(*fits), basin):
            rates = np.array([starting_rates(matrix) for matrix in basin.matrices])
            fits.append(fit_continuous(surface, basin.root, rates))
    count = effort * _N_CONTINUOUS_STARTS * (surface.n_edges <= _SMALL_TREE)
    for root, rates in _random_starts(problem, count, 0.5):
        if _has_room(highest(*fits), basins[0]):
            fits.append(fit_continuous(surface, root, rates))
    return fits


def _mixed(
    problem: Problem,
    edge: int,
    first: Estimate,
    basins: Sequence[Estimate],
    continuous: Estimate | None,
    effort: int,
) -> Mixed:
    surface = problem.surface

    def from_basin(basin: Estimate) -> Estimate:
        return fit_mixed(surface, basin, edge, starting_rates(basin.matrices[edge]))

    def better(best: Estimate, other: Estimate) -> Estimate:
        # Under other labels, the discrete edges could carry a swap of states for the tested one.
        keeps_labels = (relabelled(other, problem.tree).root == other.root).all()
        return highest(best, other) if keeps_labels else best

    second = from_basin(basins[0])
    best = highest(first, second)
    for basin in basins[1:]:
        if _has_room(best, basin):
            best = better(best, from_basin(basin))
    for root, matrices in _random_starts(problem, effort * _N_CONTINUOUS_STARTS, 0.5):
        if _has_room(best, basins[0]):
            start = best._replace(root=root, matrices=matrices)
            best = better(best, fit_mixed(surface, start, edge, matrices[edge]))
    if continuous and _has_room(best, continuous):
        best = highest(fit_mixed(surface, continuous, edge, continuous.rates[edge]), continuous)
    return Mixed(best, first.log_likelihood, second.log_likelihood)


def _has_room(fit: Estimate, above: Estimate) -> bool:
    return fit.log_likelihood < above.log_likelihood - SAME
