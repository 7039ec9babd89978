"""The covariance of estimates, from the outer product of the sites' scores, as in PAML."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..data.tree import Tree
from ..engine.marginals import Marginals
from ..engine.parameters import LENGTHS, Space, Values
from ..engine.patterns import Patterns
from ..engine.process import Process
from ..engine.workspace import Workspace
from ..models.clocks import Timing
from .vectors import timed_vector
lazy from .gene import Objective
lazy from .site_objective import SiteObjective

Function = Callable[[Values], np.ndarray]

_STEP = 1e-4  # relative
_ON_BOUND = 1e-6  # the distance from it, in levels
_LEAST_INFORMED = 1e-4  # an element's size over its standard error, with all others known
_SINGULAR = 1e-10  # an eigenvalue of the scores' correlations
_CONFOUNDED = 1e-3  # the part of an estimate that lies in directions without information


class Errors(NamedTuple):
    covariance: np.ndarray  # of `timed_vector`; NaN for what is on a bound or cannot be estimated
    # If all branch lengths are free: the gradient in them, and for the Hessian minus the outer
    # product of the sites' scores. MCMCtree approximates lnL by these.
    expansion: tuple[np.ndarray, np.ndarray] | None


class _Point:
    """Free elements, in the levels of a Space: there a ratio near infinity can still be moved."""

    def __init__(self, space: Space, values: Values) -> None:
        self._space, self._values, self._flat = space, values, space.flatten(values)
        free, midpoints = self._flat[space.free], space.midpoints
        self._levels = levels = free / (1 + free / midpoints)
        unit = np.minimum(midpoints, 1)
        ceilings = np.where(np.isinf(midpoints) & (space.upper[space.free] <= 1), 1, midpoints)
        to_nearer_end = np.minimum(np.abs(levels), ceilings - levels)
        self.sizes = np.maximum(to_nearer_end, 0.01 * unit)
        self._room_below = levels - space.floor
        self._room_above = space.span - self._room_below

        self.is_on_bound = np.minimum(self._room_below, self._room_above) < _ON_BOUND * unit

    def slopes(self, function: Function, elements: Iterable[int]) -> np.ndarray:
        """In the levels, with a row for each element. One-sided ones are of second order too."""
        here, rows = function(self._values), []
        for element in elements:
            step = _STEP * self.sizes[element]
            below, above = self._room_below[element], self._room_above[element]
            step = step if below < above else -step
            near = function(self._moved(element, step))
            if min(below, above) >= abs(step):
                change = near - function(self._moved(element, -step))
            else:
                change = 4 * (near - here) - (function(self._moved(element, 2 * step)) - here)
            rows.append(change / (2 * step))
        return np.reshape(rows, (len(rows), len(here)))

    def _moved(self, element: int, step: float) -> Values:
        space, flat, level = self._space, self._flat.copy(), self._levels[element] + step
        flat[space.free[element]] = level / (1 - level / space.midpoints[element])
        return self._values | space.values(flat)


class _Scores:
    """The slopes of the patterns' lnL. One pass over the tree gives those in all branch lengths."""

    def __init__(
        self,
        objective: Objective | SiteObjective,
        values: Values,
        parts: Sequence[tuple[Patterns, Process]],
        tree: Tree,
        timing: Timing,
        workspace: Workspace,
    ) -> None:
        self._objective, self._parts = objective, parts
        self._tree, self._workspace = tree, workspace
        self._lengths = np.maximum(timing.lengths(values), 1e-300)[:, None]
        self.space, self.timing = objective.space, timing
        self.point, self.n_times = _Point(self.space, values), Space(timing.parameters).n_free
        self.counts = np.concatenate([patterns.counts for patterns, _ in parts])
        self.has_free_lengths = LENGTHS in self.space.estimated and self.n_times == tree.n_branches

    def blocks(self, others: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Some patterns at a time. The rows are the timing's free elements, and then `others`."""
        point, timing = self.point, self.timing
        rest = point.slopes(lambda moved: self._objective.evaluate(moved).by_pattern, others)
        if not self.n_times:
            yield slice(None), rest
            return
        by_times = (
            None if self.has_free_lengths else point.slopes(timing.lengths, range(self.n_times))
        )
        first = 0
        for patterns, process in self._parts:
            marginals = Marginals(patterns, self._tree, process, self._workspace)
            for own in marginals.blocks:
                scores = marginals.length_scores(marginals.ascend(own)[1]) / self._lengths
                scores = scores if by_times is None else by_times @ scores
                block = slice(first + own.start, first + own.stop)
                yield block, np.concatenate([scores, rest[:, block]])
            first += patterns.n_patterns


def _of_sites(objective: SiteObjective, values: Values) -> _Scores:
    values, workspace = objective.space.bounded(values), objective.data.workspace
    parts = objective.parts(values)
    return _Scores(objective, values, parts, objective.tree, objective.timing, workspace)


def site_scores(objective: SiteObjective, values: Values, left_out: Sequence[str]) -> np.ndarray:
    """A row for each free element, on any scale, but for the scalars of the model `left_out`."""
    scores, space = _of_sites(objective, values), objective.space
    is_wanted = ~np.isin(space.free, [space.places[name].start for name in left_out])
    others = scores.n_times + np.flatnonzero(is_wanted[scores.n_times :])
    return np.hstack([rows for _, rows in scores.blocks(others)])


def site_errors(objective: SiteObjective, values: Values) -> Errors:
    return _errors(_of_sites(objective, values))


def codon_errors(objective: Objective, values: Values) -> Errors:
    values, gene = objective.space.bounded(values), objective.gene
    parts = [(gene.patterns, objective.process(values))]
    return _errors(_Scores(objective, values, parts, gene.tree, gene.timing, gene.workspace))


def _errors(scores: _Scores) -> Errors:
    point, n_times, counts = scores.point, scores.n_times, scores.counts
    # A value on a bound is taken as known. Collapsed branches are the exception: they are common,
    # their scores are regular, and counting them is both cautious and what PAML does.
    others = n_times + np.flatnonzero(~point.is_on_bound[n_times:])
    varied = np.concatenate([np.arange(n_times), others])
    gradient, information = np.zeros(len(varied)), np.zeros((len(varied),) * 2)
    for block, rows in scores.blocks(others):
        gradient += rows @ counts[block]
        weighted = rows * np.sqrt(counts[block])
        information += weighted @ weighted.T

    slopes = point.slopes(lambda moved: _printed(scores.space, scores.timing, moved), varied).T
    covariance = _carried(information, point.sizes[varied], slopes)
    is_pinned = ~slopes[:, ~point.is_on_bound[varied]].any(axis=1)
    covariance[is_pinned] = covariance[:, is_pinned] = np.nan
    if not scores.has_free_lengths:
        return Errors(covariance, None)
    return Errors(covariance, (gradient[:n_times], 0 - information[:n_times, :n_times]))


def _printed(space: Space, timing: Timing, values: Values) -> np.ndarray:
    scaled = {
        p.name: values[p.name] / (values[p.mean_by] @ values[p.name])
        for p in space.parameters
        if p.mean_by
    }
    return timed_vector(space, timing, values | scaled)


def _carried(information: np.ndarray, sizes: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """The covariance of functions with `slopes`. One is estimable, and then the same under every
    generalised inverse, if it is level along all directions that have no information.
    """
    norms, least = np.sqrt(information.diagonal()), _LEAST_INFORMED / sizes
    scales = 1 / np.maximum(norms, least)
    informed = scales * (norms > least)
    strengths, directions = np.linalg.eigh(information * informed * informed[:, None])
    parts, is_flat = (slopes * scales) @ directions, strengths < _SINGULAR
    lost, whole = (np.linalg.norm(x, axis=1) for x in (parts[:, is_flat], parts))
    spread = parts[:, ~is_flat] / np.sqrt(strengths[~is_flat])
    covariance, is_lost = spread @ spread.T, lost > _CONFOUNDED * whole
    covariance[is_lost] = covariance[:, is_lost] = np.nan
    return covariance
