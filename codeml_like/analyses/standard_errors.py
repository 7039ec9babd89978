"""The covariance of estimates, from the outer product of the sites' scores, as in PAML."""

from collections.abc import Callable, Iterable, Iterator, Sequence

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


class _Point:
    """Free elements, in the levels of a Space: there a ratio near infinity can still be moved."""

    def __init__(self, space: Space, values: Values) -> None:
        self._space, self._values, self._flat = space, values, space.flatten(values)
        free, midpoints = self._flat[space.free], space.midpoints
        self._levels = levels = free / (1 + free / midpoints)
        self.stretch = (1 + free / midpoints) ** 2  # of an element against its level
        unit = np.minimum(midpoints, 1)
        ceilings = np.where(np.isinf(midpoints) & (space.upper[space.free] <= 1), 1, midpoints)
        self.sizes = np.maximum(np.minimum(np.abs(levels), ceilings - levels), 0.01 * unit)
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


def site_scores(space: Space, by_pattern: Function, values: Values) -> np.ndarray:
    """The slopes of the patterns' lnL in the free elements, (n_free, n_patterns)."""
    point = _Point(space, values)
    return point.slopes(by_pattern, range(space.n_free)) / point.stretch[:, None]


def site_covariance(objective: SiteObjective, values: Values) -> np.ndarray:
    """Of `timed_vector`; NaN for what is on a bound or cannot be estimated."""
    values, data = objective.space.bounded(values), objective.data
    parts = zip([part.patterns for part in data.parts], objective.processes(values), strict=True)
    scores = _length_scores(list(parts), objective.tree, data.workspace)
    return _covariance(objective, objective.timing, values, data.counts, scores)


def codon_covariance(objective: Objective, values: Values) -> np.ndarray:
    """Of `to_vector`; NaN for what is on a bound or cannot be estimated."""
    values, gene = objective.space.bounded(values), objective.gene
    scores = _length_scores([(gene.patterns, objective.process(values))], gene.tree, gene.workspace)
    return _covariance(objective, gene.timing, values, gene.patterns.counts, scores)


def _length_scores(
    parts: Sequence[tuple[Patterns, Process]], tree: Tree, workspace: Workspace
) -> Iterator[np.ndarray]:
    for patterns, process in parts:
        marginals = Marginals(patterns, tree, process, workspace)
        for block in marginals.blocks:
            yield marginals.length_scores(marginals.ascend(block)[1])


def _covariance(
    objective: Objective | SiteObjective,
    timing: Timing,
    values: Values,
    counts: np.ndarray,
    length_scores: Iterable[np.ndarray],
) -> np.ndarray:
    """`length_scores` are in the logs of the lengths, for consecutive blocks of patterns."""
    space = objective.space
    point, n_times = _Point(space, values), Space(timing.parameters).n_free
    # A value on a bound is taken as known. Collapsed branches are the exception: they are common,
    # their scores are regular, and counting them is both cautious and what PAML does.
    others = n_times + np.flatnonzero(~point.is_on_bound[n_times:])
    varied = np.concatenate([np.arange(n_times), others])
    other_scores = point.slopes(lambda moved: objective.evaluate(moved).by_pattern, others)

    lengths = np.maximum(timing.lengths(values), 1e-300)[:, None]
    are_lengths = LENGTHS in space.estimated and n_times == len(lengths)
    by_times = None if are_lengths else point.slopes(timing.lengths, range(n_times))
    information, first = np.zeros((len(varied),) * 2), 0
    for in_logs in length_scores if n_times else [np.zeros((len(lengths), len(counts)))]:
        block = slice(first, first + in_logs.shape[1])
        own = in_logs / lengths if by_times is None else by_times @ (in_logs / lengths)
        scores = np.concatenate([own, other_scores[:, block]]) * np.sqrt(counts[block])
        information += scores @ scores.T
        first = block.stop

    slopes = point.slopes(lambda moved: _printed(space, timing, moved), varied).T
    covariance = _carried(information, point.sizes[varied], slopes)
    is_pinned = ~slopes[:, ~point.is_on_bound[varied]].any(axis=1)
    covariance[is_pinned] = covariance[:, is_pinned] = np.nan
    return covariance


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
