"""Compiled climbs in the parameters of a mixture of continuous distributions, on a table."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from ..engine import _mixtures
from ..engine.optimiser import TOLERANCE, start_angles
from ..engine.parameters import LENGTHS, Parameter, Space, Values
from ..models.mixtures import Continuous
from .ascents import ROUGH
from .gene import Objective
from .omega_table import FASTEST, SLOWEST, OmegaTables
from .splines import OFFSET

_RATE = Parameter("rate", SLOWEST, FASTEST)  # of the synonymous times, over those of the table
_SAME_HEIGHT = 1e-3


class Match(NamedTuple):
    """The table against the true likelihood at one point."""

    features: np.ndarray  # the logs of the classes' omegas, their weights, and the log of the rate
    tilt: np.ndarray  # what the table's slopes in the features lack
    information: np.ndarray  # a guess, for each feature


class Top(NamedTuple):
    height: float
    values: Values
    n_starts: int


class MixtureChart:
    """All values here are unanchored."""

    def __init__(self, objective: Objective, tables: OmegaTables) -> None:
        model = cast(Continuous, objective.model)
        self._objective, self._time = objective, tables.times.sum() + 1e-300
        self._space = space = Space([_RATE, *model.parameters])
        at = {name: place.start for name, place in space.places.items()}
        self.kernel = _mixtures.Chart(
            tables.table(objective.branch_types, model.n_classes, 1),
            space,
            model.part_table(space.values(space.lower)),
            np.array([[at.get(cast(str, x), -1) for x in part[1:3]] for part in model.parts]),
            at["proportions"],
            at[model.zero_weight] if model.zero_weight else 0,
            OFFSET,
            self._time * tables.rates.flux(0.0),
        )

    def match(self, values: Values, true_slopes: np.ndarray) -> Match:
        features, slopes, information = self.kernel.at(self.angles(values))
        return Match(features, true_slopes - slopes, information)

    def correct(self, match: Match, bends: np.ndarray | float = 0.0) -> None:
        """From now on, have the true slopes at `match`, and `bends` more curvature."""
        square = np.zeros((len(match.tilt), len(match.tilt)))
        self.kernel.correct(match.features, match.tilt, square + bends)

    def climb(self, start: Values) -> tuple[float, Values]:
        """The gain, and the top."""
        before, after, angles = self.kernel.climb(self.angles(start), TOLERANCE)
        return after - before, self._values(angles, start)

    def tops(self, starts: Sequence[tuple[Values, int]]) -> list[Top]:
        """Roughly, and highest first."""
        ends = [self.kernel.climb(start_angles(self.angles(v)), ROUGH) for v, _ in starts]
        tops: list[Top] = []
        for index in np.argsort([-end[1] for end in ends], kind="stable"):
            (_, height, angles), (start, count) = ends[index], starts[index]
            if tops and tops[-1].height - height < _SAME_HEIGHT:
                tops[-1] = tops[-1]._replace(n_starts=tops[-1].n_starts + count)
            else:
                tops.append(Top(height, self._values(angles, start), count))
        return tops

    def angles(self, values: Values) -> np.ndarray:
        return self._space.angles(self._space.flatten({**values, _RATE.name: self._rate(values)}))

    def _values(self, angles: np.ndarray, start: Values) -> Values:
        own = self._space.values(self._space.at(np.sin(angles) ** 2))
        stretch = own.pop(_RATE.name) / self._rate(start)
        moved = {**start, **own, LENGTHS: start[LENGTHS] * stretch}
        flux = self._objective.mixture(start).flux
        return self._objective.space.bounded(self._objective.unanchored(moved, flux))

    def _rate(self, values: Values) -> float:
        time = values[LENGTHS].sum() / self._objective.mixture(values).flux[0]
        return float(np.clip(time / self._time, SLOWEST, FASTEST))
