"""A first guess at the curvature of lnL in the angles, for the optimiser to refine."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .likelihood import Evaluation
from .parameters import LENGTHS, Parameter, Space, Values

_SCORE_STEP = 0.002  # in radians: long enough for scores in single precision
_RIDGE = 0.3  # a direction that the data say nothing about still takes steps of limited size


class Coupling(NamedTuple):
    """Parameters that trade off against each other and against the scale of the tree."""

    parameters: Sequence[Parameter]
    branch_types: np.ndarray  # branches of one type stretch together
    likelihood: Callable[[Values], Evaluation]  # an approximation will do
    # Where the classes of a branch differ vastly in speed: their weights, and their changes in a
    # unit of length, (n_classes, n_branches).
    speeds: Callable[[Values], tuple[np.ndarray, np.ndarray]] | None = None


class Lesson(NamedTuple):
    """What one climb learnt about how the branch lengths trade off against each other.

    In units of their guessed spreads, their inverse curvature is I + basis' correction basis.
    """

    basis: np.ndarray  # (rank, n_lengths), orthonormal rows
    correction: np.ndarray  # (rank, rank)


class Guess(NamedTuple):
    """The curvature at one point: a diagonal, corrected along a few directions."""

    diagonal: np.ndarray
    directions: np.ndarray
    correction: np.ndarray
    learnt_directions: np.ndarray
    learnt_correction: np.ndarray
    # Where the bend of sin^2 at a bound outweighs the data, an element is on that bound.
    on_bound: np.ndarray

    def solve(self, vector: np.ndarray) -> np.ndarray:
        along = self.correction @ (self.directions @ vector)
        learnt = self.learnt_correction @ (self.learnt_directions @ vector)
        return vector / self.diagonal + along @ self.directions + learnt @ self.learnt_directions


class Curvature:
    """Counts the events behind each parameter, as if substitutions could be seen.

    Coupled parameters get the outer product of their site scores instead.
    """

    def __init__(
        self,
        space: Space,
        counts: np.ndarray,
        coupling: Coupling | None = None,
        lesson: Lesson | None = None,
    ) -> None:
        self._space = space
        self._counts = counts
        self._n_sites = float(counts.sum())
        self._coupling = coupling
        self._lesson = lesson
        self._lengths = self._coordinates([LENGTHS])
        self._coupled_names = [p.name for p in coupling.parameters] if coupling else []
        self._coupled = self._coordinates(self._coupled_names)
        self._stretches = np.zeros((0, len(self._lengths)))
        if coupling and len(self._lengths):
            types = coupling.branch_types[space.is_free[space.places[LENGTHS]]]
            self._stretches = np.equal.outer(np.flatnonzero(np.bincount(types)), types) * 1.0
        self._information = np.zeros((0, 0))

    def _coordinates(self, names: Sequence[str]) -> np.ndarray:
        chosen = np.zeros(len(self._space.lower), dtype=bool)
        for name in names:
            chosen[self._space.places[name]] = True
        return np.flatnonzero(chosen[self._space.free])

    def measure(self, angles: np.ndarray) -> None:
        """Take the site scores anew: in the shares of coupled parameters, and in log stretches."""
        if not self._coupling or not len(self._coupled):
            return
        space, shares = self._space, np.sin(angles) ** 2
        moves = np.zeros((len(self._coupled) + len(self._stretches), space.n_free))
        moves[range(len(self._coupled)), self._coupled] = 1
        moves[len(self._coupled) :, self._lengths] = self._stretches * shares[self._lengths]
        steps = np.full(len(moves), 2 * _SCORE_STEP)
        steps[: len(self._coupled)] = _SCORE_STEP * (
            np.abs(np.sin(2 * angles[self._coupled])) + 1e-3
        )
        steps[(moves * shares).max(axis=1) > 0.5] *= -1
        points = [space.values(space.at(x)) for x in (shares, *(shares + steps[:, None] * moves))]
        here, *moved = (self._coupling.likelihood(values).by_pattern for values in points)
        scores = (np.array(moved) - here) / steps[:, None]
        self._information = (scores * self._counts) @ scores.T
        # lnL is level along the scale of rates of mean 1. That valley is curved, so keep out of it.
        for p in self._coupling.parameters:
            if p.mean_by:
                means = np.log([values[p.mean_by] @ values[p.name] for values in points])
                slopes = (means[1:] - means[0]) / steps
                self._information += self._n_sites * np.outer(slopes, slopes)

    def guess(self, angles: np.ndarray, slopes: np.ndarray) -> Guess:
        """The curvature where the gradient in the shares is `slopes`."""
        space, lengths, coupled = self._space, self._lengths, self._coupled
        shares, speeds = np.sin(angles) ** 2, np.sin(2 * angles)
        flat = space.at(shares)
        # Near a bound the curvature comes from the bend of sin^2, not from the data.
        bend = np.abs(2 * slopes * np.cos(2 * angles))

        levels = space.floor + space.span * shares
        ceilings = np.where(np.isfinite(space.midpoints), space.midpoints, space.floor + space.span)
        spread = levels * (ceilings - levels) + 1e-300
        information = self._events(flat) * (space.span * speeds) ** 2 / spread
        diagonal = information + bend + _RIDGE

        # With n changes on a branch, lnL = n log t - exposure t, and this step lands on its top.
        t = flat[space.free[lengths]]
        visible = _visible(t)
        if self._coupling and self._coupling.speeds and len(lengths):
            weights, speeds_by_class = self._coupling.speeds(space.values(flat))
            visible = weights @ (speeds_by_class * _visible(speeds_by_class * t))
        exposure = self._n_sites * space.span[lengths] * visible
        excess = np.maximum(1 + slopes[lengths] / exposure, 0)
        # But a fraction of a change is one that other branches could take, and holds far less.
        held = np.minimum(2 * excess * self._n_sites * t + np.abs(1 - np.sqrt(excess)) + 0.01, 1)
        diagonal[lengths] = 2 * exposure * (1 + np.sqrt(excess)) * held * (1 - shares[lengths])
        diagonal[lengths] += bend[lengths] * shares[lengths] + _RIDGE
        n = len(coupled)
        directions = np.zeros((len(self._information), space.n_free))
        correction = self._information
        if len(directions):
            directions[range(n), coupled] = 1
            tangents = np.tan(angles[lengths])
            directions[n:, lengths] = self._stretches * tangents.clip(-1, 1) / 2
            scale = np.concatenate([speeds[coupled], np.ones(len(self._stretches))])
            block = self._information * np.outer(scale, scale)
            information[coupled] = block.diagonal()[:n]
            guessed = directions**2 @ diagonal + 1e-300
            ridge = np.concatenate([bend[coupled] + _RIDGE, guessed[n:] / 100])
            block.flat[:: len(block) + 1] += ridge
            correction = np.linalg.inv(block) - np.diag(1 / guessed)

        basis, learnt_correction = self._lesson or (np.zeros((0, len(lengths))), np.zeros((0, 0)))
        learnt = np.zeros((len(basis), space.n_free))
        learnt[:, lengths] = basis / _to_units(angles, diagonal)[lengths]
        if len(directions) > n:
            # The stretches have their curvature from the scores.
            stretches = directions[n:]
            learnt -= (learnt @ (stretches * diagonal).T / guessed[n:]) @ stretches
        return Guess(
            diagonal, directions, correction, learnt, learnt_correction, bend > information
        )

    def lesson(
        self,
        angles: np.ndarray,
        guess: Guess,
        moves: np.ndarray,
        solve: Callable[[np.ndarray], np.ndarray],
    ) -> Lesson:
        """From an optimiser whose inverse curvature, `solve`, has been refined along `moves`."""
        units = _to_units(angles, guess.diagonal)[self._lengths]
        basis = np.linalg.qr((moves[:, self._lengths] * units).T)[0].T
        probes = np.zeros((len(basis), self._space.n_free))
        probes[:, self._lengths] = basis * units
        inverse = np.array([solve(probe) for probe in probes]).reshape(probes.shape) @ probes.T
        return Lesson(basis, inverse - np.eye(len(basis)))

    def _events(self, flat: np.ndarray) -> np.ndarray:
        lengths = flat[self._space.places[LENGTHS]]
        changes = self._n_sites * lengths / (1 + lengths)
        events = np.full(len(flat), changes.sum())
        for p in self._space.parameters:
            if p.informed_by is not None and p.name not in self._coupled_names:
                events[self._space.places[p.name]] = np.bincount(
                    p.informed_by, changes, p.n_elements
                )
            elif p.per_change is not None:
                own = p.per_change * changes.sum() + p.per_site * self._n_sites
                events[self._space.places[p.name]] = own
        return events[self._space.free]


def _visible(lengths: np.ndarray) -> np.ndarray:
    """About how much of a further change would still show."""
    return 1 / (1 + lengths * (1 + lengths / 3))


def _to_units(angles: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    """From angles to units of guessed spread, in the direction of growing values."""
    return np.copysign(np.sqrt(diagonal), np.sin(2 * angles))
