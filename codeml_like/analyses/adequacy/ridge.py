"""Refitting replicates under +I+G, where either kind of variation can stand in for the other.

The likelihood then has a flat, curved ridge, often with two peaks, and a climb along it is slow.
But all replicates have nearly the same ridge and the same curvature across it. So it is surveyed
once; a replicate then finds its height at each station in a Newton step or two, and climbs only
from the peaks.
"""

from copy import copy
from typing import NamedTuple

import numpy as np

from ...engine.autodiff import Traced
from ...engine.optimiser import Summit
from ...engine.parameters import Space, Values
from ..site_objective import SiteObjective
from ..site_search import begin_climb, best_optimum, default_starts

_MOST_FREE = 150  # parameters; a station holds the square of their number
# The ridge runs from no invariant sites to no gamma variation. Each end needs its own measure.
_INVARIANT_SHARES = (0.04, 0.25, 0.5, 0.7)  # of the most that the ridge reaches
_SHAPE_SHARES = (0.15, 0.35, 0.6, 0.85)  # of the rest of the way, in shape / (1 + shape)
_LEAST_INVARIANT = 0.1  # a ridge that ends sooner is too short to survey
_STEP = 1e-4  # in radians
_LEAST_CURVATURE = 1.0
_NEAR = 0.02  # in lnL: within this of the ridge, a Newton step predicts its height
_MOST_STEPS = 20
_LONGEST_STEP = 0.1  # in radians
_RIVAL = 0.2  # in lnL: a peak this near to the highest may prove higher


class Station(NamedTuple):
    angles: np.ndarray
    spread: np.ndarray  # the inverse curvature, with zeros for the parameter that is held


Ridge = tuple[Station, ...]  # empty if there is none


def survey(objective: SiteObjective, values: Values) -> Ridge:
    """On the real alignment, whose optimum is at `values`."""
    if (
        not _has_ridge(objective)
        or len(objective.chains) > 1
        or objective.space.n_free > _MOST_FREE
    ):
        return ()
    evenest = max(default_starts(objective), key=lambda start: start["shape"])
    most = _held(objective, evenest, "shape", 50.0)["p_invariant"]
    if most < _LEAST_INVARIANT:
        return ()
    stations = []
    for share in _INVARIANT_SHARES:
        values = _held(objective, values, "p_invariant", share * most)
        stations.append(_station(objective, values, "p_invariant"))
    rest = 1 / (1 + values["shape"])
    for share in _SHAPE_SHARES:
        values = _held(objective, values, "shape", 1 / (rest * (1 - share)) - 1)
        stations.append(_station(objective, values, "shape"))
    return tuple(stations)


def refit(objective: SiteObjective, near: Values, ridge: Ridge = ()) -> Summit:
    """The best optimum of a replicate, given values `near` to one of its optima."""
    starts = _peaks(objective, ridge) if ridge else []
    if not starts:
        starts = [near, *default_starts(objective)] if _has_ridge(objective) else [near]
    return best_optimum(objective, starts).summit


def _has_ridge(objective: SiteObjective) -> bool:
    model = objective.model
    return bool(model.n_gamma and model.has_invariant and model.fixed_shape is None)


def _held(objective: SiteObjective, start: Values, name: str, value: float) -> Values:
    held = copy(objective)
    held.space = Space(
        [p.fixed_at(value) if p.name == name else p for p in objective.space.parameters]
    )
    return begin_climb(held, start).run().values


def _station(objective: SiteObjective, values: Values, held: str) -> Station:
    space = objective.space
    angles = space.angles(space.flatten(values))
    others = np.eye(space.n_free)[space.free != space.places[held].start]
    here, *moved = (_slope(objective, angles + step)[1] for step in (0, *_STEP * others))
    hessian = (here - np.array(moved)) @ others.T / _STEP
    curves, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    axes = others.T @ axes
    return Station(angles, axes / np.maximum(curves, _LEAST_CURVATURE) @ axes.T)


def _slope(objective: SiteObjective, angles: np.ndarray) -> tuple[float, np.ndarray]:
    """lnL, and its gradient in the angles."""
    space = objective.space
    flat = Traced(space.at(np.sin(angles) ** 2), [])
    with np.errstate(all="ignore"):
        total = objective.evaluate(space.values(flat)).log_likelihood
        total.backward()
        return total.value, space.share_slopes(flat) * np.sin(2 * angles)


def _peaks(objective: SiteObjective, ridge: Ridge) -> list[Values]:
    """Where the best optimum may lie; nowhere if this ridge is too unlike the surveyed one."""
    space, heights, places = objective.space, [], []
    offset = np.zeros(space.n_free)
    lessons: list[np.ndarray] = []
    for station in ridge:
        top = _across(objective, station, offset, lessons)
        if top is None:
            return []
        heights.append(top[0])
        places.append(top[1])
        offset = top[1] - station.angles
    padded = np.array([-np.inf, *heights, -np.inf])
    neighbours = np.maximum(padded[:-2], padded[2:])
    lowest = max(heights) - _RIVAL
    is_peak = padded[1:-1] >= neighbours.clip(lowest)
    return [space.values(space.at(np.sin(angles) ** 2)) for angles in np.array(places)[is_peak]]


def _across(
    objective: SiteObjective, station: Station, offset: np.ndarray, lessons: list[np.ndarray]
) -> tuple[float, np.ndarray] | None:
    """The height and place of the ridge at a station, by BFGS.

    `lessons` are steps with their changes of gradient, which pass from one station to the next.
    """
    is_moving = station.spread.diagonal() > 0
    angles, spread = station.angles + offset * is_moving, station.spread
    for lesson in lessons:
        spread = _updated(spread, *lesson * is_moving)
    height, gradient = _slope(objective, angles)
    for _ in range(_MOST_STEPS):
        step = spread @ gradient
        if gradient @ step / 2 < _NEAR:
            return height + gradient @ step / 2, angles + step
        step *= min(1.0, _LONGEST_STEP / np.abs(step).max())
        new_height, new_gradient = _slope(objective, angles + step)
        lessons.append(np.array([step, gradient - new_gradient]))
        spread = _updated(spread, *lessons[-1] * is_moving)
        if new_height > height:
            angles, height, gradient = angles + step, new_height, new_gradient
    return None


def _updated(spread: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    curve, image = step @ change, spread @ change
    if not curve > 0:
        return spread
    half = np.outer(step / curve, step * (1 + change @ image / curve) / 2 - image)
    return spread + half + half.T
