"""Climbs to the nearest maximum: limited-memory BFGS on the angles of a parameter space."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .autodiff import Traced
from .curvature import Curvature
from .likelihood import Evaluation
from .parameters import Space, Values

TOLERANCE = 2e-8  # of lnL
_MAX_ITERATIONS = 3000
_MEMORY = 30
_LONGEST_STEP = 0.35  # in radians; the bounds are 1.57 apart
_MEASURE_EVERY = 10
_OFF_BOUND = 1e-3  # how far inside its bounds a start is put, in radians


class Point(NamedTuple):
    angles: np.ndarray
    log_likelihood: float
    by_pattern: np.ndarray
    slopes: np.ndarray  # in the shares, sin^2 of the angles
    gradient: np.ndarray  # in the angles


class Summit(NamedTuple):
    values: Values
    log_likelihood: float
    by_pattern: np.ndarray
    converged: bool


class Climber:
    """Maximises `function`, which must accept traced values."""

    def __init__(
        self,
        function: Callable[[Values], Evaluation],
        space: Space,
        curvature: Curvature,
        tolerance: float = TOLERANCE,
    ) -> None:
        self._function = function
        self._space = space
        self._curvature = curvature
        self._tolerance = tolerance

    def climb(
        self, start: Values, is_decided: Callable[[Point, float], bool] | None = None
    ) -> Summit:
        """The maximum above `start`.

        `is_decided` sees each point with an estimate of the lnL still to gain. It may end the
        climb, unconverged, when the rest of it would tell nothing new.
        """
        space = self._space
        angles = space.angles(space.flatten(start))
        point = self._evaluate(np.clip(angles, _OFF_BOUND / 10, np.pi / 2 - _OFF_BOUND))
        steps: list[np.ndarray] = []
        changes: list[np.ndarray] = []
        gain, converged = 0.0, False
        for iteration in range(_MAX_ITERATIONS):
            if iteration % _MEASURE_EVERY == 0:
                self._curvature.measure(point.angles)
            guess = self._curvature.guess(point.angles, point.slopes)
            direction = _quasi_newton(point.gradient, guess.solve, steps, changes)
            promise = float(direction @ point.gradient) / 2
            if is_decided and is_decided(point, max(promise, gain) if iteration > 2 else np.inf):
                return self._summit(point, converged=False)
            # Rounding in lnL grows with its size, and hides gains below it.
            tolerance = max(self._tolerance, 1e-13 * abs(point.log_likelihood))
            settled = promise < tolerance and gain < 30 * tolerance
            better = None if settled else self._search_line(point, direction, tolerance)
            if better is not None:
                step, change = better.angles - point.angles, point.gradient - better.gradient
                if step @ change > 1e-3 * abs(step @ point.gradient):
                    steps, changes = (
                        [*steps[1 - _MEMORY :], step],
                        [*changes[1 - _MEMORY :], change],
                    )
            elif steps and promise > 30 * tolerance:
                steps, changes, better = [], [], point
            else:
                better = self._leave_bounds(point, tolerance)
                if better is None:
                    converged = promise < 1e4 * tolerance
                    break
                steps, changes = [], []
            gain, point = better.log_likelihood - point.log_likelihood, better
        return self._settle(point, converged)

    def _evaluate(self, angles: np.ndarray) -> Point:
        flat = Traced(self._space.at(np.sin(angles) ** 2), [])
        total, by_pattern = self._function(self._space.values(flat))
        total.backward()
        slopes = self._space.share_slopes(flat)
        return Point(angles, total.value, by_pattern, slopes, slopes * np.sin(2 * angles))

    def _search_line(self, start: Point, direction: np.ndarray, tolerance: float) -> Point | None:
        slope = float(direction @ start.gradient)
        if not slope > 0:
            return None
        longest = _LONGEST_STEP / np.abs(direction).max()
        length, best = min(1.0, longest), None
        while length * slope > tolerance / 100:
            trial = self._evaluate(start.angles + length * direction)
            gain = trial.log_likelihood - start.log_likelihood
            if best is not None and not trial.log_likelihood > best.log_likelihood:
                break
            if gain > 1e-4 * length * slope:
                best = trial
                if direction @ trial.gradient < 0.8 * slope or length >= longest:
                    break
                length = min(4 * length, longest)
            else:
                # The top of the parabola through both ends, within safe limits.
                shrink = length * slope / (2 * (length * slope - gain))
                longest = length = length * (min(shrink, 0.5) if shrink > 0.1 else 0.1)
        return best

    def _leave_bounds(self, point: Point, tolerance: float) -> Point | None:
        """A bound is stationary in the angles even where lnL rises inward. Look there."""
        shares = np.sin(point.angles) ** 2
        inward = np.where(shares < 0.5, 1.0, -1.0)
        pull = point.slopes * inward
        stuck = (pull > 1e-4) & self._curvature.guess(point.angles, point.slopes).on_bound
        stuck &= np.minimum(shares, 1 - shares) < 1e-2
        distance = 1e-2
        while distance * pull[stuck].sum() > 100 * tolerance:
            trial = self._evaluate(np.arcsin(np.sqrt(shares + distance * inward * stuck)))
            if trial.log_likelihood > point.log_likelihood + 10 * tolerance:
                return trial
            distance /= 20
        return None

    def _settle(self, point: Point, converged: bool) -> Summit:
        """Put exactly on their bounds the elements that are pressed against them."""
        shares = np.sin(point.angles) ** 2
        nearest = np.round(shares)
        distance = nearest - shares
        pressed = (point.slopes * distance >= 0) & (np.abs(distance) < 1e-4)
        pressed &= self._curvature.guess(point.angles, point.slopes).on_bound
        if pressed.any():
            values = self._space.values(self._space.at(np.where(pressed, nearest, shares)))
            total, by_pattern = self._function(values)
            if total >= point.log_likelihood - self._tolerance:
                return Summit(values, total, by_pattern, converged)
        return self._summit(point, converged)

    def _summit(self, point: Point, converged: bool) -> Summit:
        values = self._space.values(self._space.at(np.sin(point.angles) ** 2))
        return Summit(values, point.log_likelihood, point.by_pattern, converged)


def _quasi_newton(
    gradient: np.ndarray,
    inverse: Callable[[np.ndarray], np.ndarray],
    steps: list[np.ndarray],
    changes: list[np.ndarray],
) -> np.ndarray:
    """The two-loop recursion of L-BFGS in matrix form (Byrd, Nocedal & Schnabel 1994)."""
    if not steps:
        return inverse(gradient)
    s, y = np.array(steps), np.array(changes)
    products = np.triu(s @ y.T)
    alphas = np.linalg.solve(products, s @ gradient)
    rough = inverse(gradient - alphas @ y)
    return rough + np.linalg.solve(products.T, products.diagonal() * alphas - y @ rough) @ s
