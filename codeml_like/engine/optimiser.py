"""Climbs to the nearest maximum: limited-memory BFGS on the angles of a parameter space.

A climb runs in single precision for as long as that gives good gradients, and always ends, and
is judged converged, in double precision.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .autodiff import Traced
from .curvature import Curvature, Guess, Lesson
from .likelihood import Evaluation, is_impossible
from .parameters import Space, Values
from .workspace import DOUBLE, SINGLE, Precision

TOLERANCE = 2e-8  # of lnL
_MAX_ITERATIONS = 3000
_MEMORY = 30
_LONGEST_STEP = 0.35  # in radians; the bounds are 1.57 apart
_MEASURE_EVERY = 6
_PATIENCE = 10  # steps in single precision
_HESSIAN_STEP = 0.2  # in guessed standard errors
_OFF_BOUND = 1e-3  # how far inside its bounds a start is put, in radians


class Point(NamedTuple):
    angles: np.ndarray
    precision: Precision
    log_likelihood: float
    by_pattern: np.ndarray
    slopes: np.ndarray  # in the shares, sin^2 of the angles
    gradient: np.ndarray  # in the angles

    @property
    def noise(self) -> float:
        """A difference in lnL that rounding could account for."""
        return abs(self.log_likelihood) * (3e-7 if self.precision is SINGLE else 1e-13)


class Summit(NamedTuple):
    values: Values
    log_likelihood: float
    by_pattern: np.ndarray
    converged: bool


class _Memory:
    """The latest steps, and how the gradient changed over each."""

    def __init__(self, size: int) -> None:
        self._steps, self._changes = np.empty((2, _MEMORY, size))
        self._inverse = np.zeros((_MEMORY, _MEMORY))  # of the upper triangle of steps . changes
        self.count = 0

    def add(self, start: Point, end: Point) -> None:
        step, change = end.angles - start.angles, start.gradient - end.gradient
        curve = step @ change
        if not curve > 1e-3 * abs(step @ start.gradient):
            return
        if self.count == _MEMORY:
            self._steps[:-1], self._changes[:-1] = self._steps[1:], self._changes[1:]
            self._inverse[:-1, :-1] = self._inverse[1:, 1:]
            self.count -= 1
        n = self.count
        self._inverse[:n, n] = self._inverse[:n, :n] @ (self._steps[:n] @ change) / -curve
        self._steps[n], self._changes[n], self._inverse[n, n] = step, change, 1 / curve
        self.count += 1

    def moves(self, guess: Guess) -> np.ndarray:
        """Rows that span all that has been learnt."""
        return np.vstack([self._steps[: self.count], self._changes[: self.count] / guess.diagonal])

    def direction(self, gradient: np.ndarray, guess: Guess) -> np.ndarray:
        """The two-loop recursion in matrix form (Byrd, Nocedal & Schnabel 1994)."""
        n = self.count
        steps, changes, inverse = self._steps[:n], self._changes[:n], self._inverse[:n, :n]
        alphas = inverse @ (steps @ gradient)
        rough = guess.solve(gradient - alphas @ changes)
        return rough + (alphas / inverse.diagonal() - changes @ rough) @ inverse @ steps


class Climb:
    """A path from `start` up `function`, which must accept traced values. It can be paused."""

    def __init__(
        self,
        function: Callable[[Values, Precision], Evaluation],
        space: Space,
        curvature: Curvature,
        start: Values,
        first_precision: Precision = SINGLE,
    ) -> None:
        self._function = function
        self._space = space
        self._curvature = curvature
        angles = start_angles(space.angles(space.flatten(start)))
        self._point = self._evaluate(angles, first_precision)
        self._memory = _Memory(space.n_free)
        self._n_steps = 0
        self._last_gain = 0.0
        self._record = (self._point.log_likelihood, 0)  # the highest lnL, and the step it came at
        curvature.measure(angles)

    def run(
        self, tolerance: float = TOLERANCE, pause: Callable[[Point, float], bool] | None = None
    ) -> Summit:
        """Climb until less than `tolerance` is left to gain.

        `pause` sees each point with an estimate of what is left, and may stop there, unconverged.
        """
        memory = self._memory
        for _ in range(_MAX_ITERATIONS):
            point, gain = self._point, self._last_gain
            guess = self._curvature.guess(point.angles, point.slopes)
            direction = memory.direction(point.gradient, guess)
            promise = float(direction @ point.gradient) / 2
            if pause and pause(point, max(promise, gain) if self._n_steps > 2 else np.inf):
                return self._summit(point, converged=False)

            enough = max(tolerance, point.noise / 1e4)
            settled = promise < enough and gain < 30 * enough
            # Noisy gradients can go on promising a gain that lnL never shows.
            settled |= point.precision is SINGLE and self._n_steps > self._record[1] + _PATIENCE
            better = None if settled else self._search_line(point, direction, enough)
            if better is not None:
                memory.add(point, better)
                self._step_to(better)
            elif point.precision is SINGLE:
                self._point, self._last_gain = self._evaluate(point.angles, DOUBLE), 0.0
            elif memory.count and promise > 30 * enough:
                memory.count = 0
            elif (inside := self._leave_bounds(point, guess, enough)) is not None:
                memory.count = 0
                self._step_to(inside)
            else:
                return self._settle(point, guess, enough, converged=promise < 1e4 * enough)
        return self._summit(self._evaluate(self._point.angles, DOUBLE), converged=False)

    def lesson(self) -> Lesson:
        """For other climbs on the same tree."""
        point, memory = self._point, self._memory
        guess = self._curvature.guess(point.angles, point.slopes)
        solve = partial(memory.direction, guess=guess)
        return self._curvature.lesson(point.angles, guess, memory.moves(guess), solve)

    def measured_lesson(self) -> Lesson:
        """A better lesson, for the price of one gradient per parameter."""
        angles = self._point.angles
        guess = self._curvature.guess(angles, self._point.slopes)
        spreads = 1 / np.sqrt(guess.diagonal)
        here, *moved = (
            self._evaluate(angles + step, SINGLE).gradient
            for step in (0, *np.diag(_HESSIAN_STEP * spreads))
        )
        hessian = (here - np.array(moved)) * spreads / _HESSIAN_STEP
        curves, axes = np.linalg.eigh((hessian + hessian.T) / 2)
        inverse = (axes / np.clip(curves, 0.02, 10)) @ axes.T * np.outer(spreads, spreads)
        return self._curvature.lesson(angles, guess, np.eye(len(angles)), inverse.dot)

    def _step_to(self, point: Point) -> None:
        self._last_gain, self._point = _gain(self._point, point), point
        self._n_steps += 1
        self._record = max(self._record, (point.log_likelihood, self._n_steps))
        if self._n_steps % _MEASURE_EVERY == 0 and self._last_gain > 1e-3:
            self._curvature.measure(point.angles)

    def _evaluate(self, angles: np.ndarray, precision: Precision) -> Point:
        flat = Traced(self._space.at(np.sin(angles) ** 2), [])
        with np.errstate(all="ignore"):
            total, by_pattern = self._function(self._space.values(flat), precision)
            total.backward()
            slopes = self._space.share_slopes(flat)
            gradient = slopes * np.sin(2 * angles)
        if precision is SINGLE and (
            is_impossible(by_pattern.min()) or not np.isfinite(gradient).all()
        ):
            return self._evaluate(angles, DOUBLE)
        return Point(angles, precision, total.value, by_pattern, slopes, gradient)

    def _search_line(self, start: Point, direction: np.ndarray, enough: float) -> Point | None:
        slope = float(direction @ start.gradient)
        if not slope > 0:
            return None
        longest = _LONGEST_STEP / np.abs(direction).max()
        length, best, best_gain = min(1.0, longest), None, 0.0
        while length * slope > enough / 100:
            trial = self._evaluate(start.angles + length * direction, start.precision)
            gain = _gain(start, trial)
            if best is not None and not gain > best_gain:
                break
            if gain > 1e-4 * length * slope:
                best, best_gain = trial, gain
                if direction @ trial.gradient < 0.8 * slope or length >= longest:
                    break
                length = min(4 * length, longest)
            else:
                # The top of the parabola through both ends, within safe limits.
                shrink = length * slope / (2 * (length * slope - gain))
                longest = length = length * (min(shrink, 0.5) if shrink > 0.1 else 0.1)
        return best

    def _leave_bounds(self, point: Point, guess: Guess, enough: float) -> Point | None:
        """A bound is stationary in the angles even where lnL rises inward. Look there."""
        shares = np.sin(point.angles) ** 2
        inward = np.where(shares < 0.5, 1.0, -1.0)
        pull = point.slopes * inward
        stuck = (pull > 1e-4) & guess.on_bound & (np.minimum(shares, 1 - shares) < 1e-2)
        distance = 1e-2
        while distance * pull[stuck].sum() > 100 * enough:
            trial = self._evaluate(np.arcsin(np.sqrt(shares + distance * inward * stuck)), DOUBLE)
            if trial.log_likelihood > point.log_likelihood + 10 * enough + point.noise:
                return trial
            distance /= 20
        return None

    def _settle(self, point: Point, guess: Guess, enough: float, converged: bool) -> Summit:
        """Put exactly on their bounds the elements that are pressed against them."""
        shares = np.sin(point.angles) ** 2
        nearest = np.round(shares)
        distance = nearest - shares
        pressed = (point.slopes * distance >= 0) & (np.abs(distance) < 1e-4) & guess.on_bound
        if pressed.any():
            values = self._space.values(self._space.at(np.where(pressed, nearest, shares)))
            total, by_pattern = self._function(values, DOUBLE)
            if total >= point.log_likelihood - enough:
                return Summit(values, total, by_pattern, converged)
        return self._summit(point, converged)

    def _summit(self, point: Point, converged: bool) -> Summit:
        values = self._space.values(self._space.at(np.sin(point.angles) ** 2))
        return Summit(values, point.log_likelihood, point.by_pattern, converged)


def start_angles(angles: np.ndarray) -> np.ndarray:
    return np.clip(angles, _OFF_BOUND / 10, np.pi / 2 - _OFF_BOUND)


def _gain(start: Point, end: Point) -> float:
    """The rise in lnL. Where rounding hides it, the gradients at the two ends still show it."""
    measured = end.log_likelihood - start.log_likelihood
    by_gradients = float((start.gradient + end.gradient) @ (end.angles - start.angles)) / 2
    return by_gradients if abs(measured - by_gradients) < start.noise else measured
