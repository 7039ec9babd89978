"""Where climbs have ended. Optima are told apart by their sites' likelihoods."""

import numpy as np

from ..engine.optimiser import Point, Summit

AGREEMENT = 0.002  # starts that end this close in lnL agree
NEAR_TOP = 2e-3  # with this little lnL left to gain, climbs can be ranked
_SAME_SUMMIT, _SAME_HILL = 0.004, 0.04  # as `distance` measures


def height(summit: Summit) -> float:
    return summit.log_likelihood


def distance(one: Point | Summit, other: Point | Summit, counts: np.ndarray) -> float:
    """Summed squares of the differences in the sites' lnL. A standard error is about 1."""
    return float(counts @ (one.by_pattern - other.by_pattern) ** 2)


def is_same_hill(one: Summit, other: Summit, counts: np.ndarray) -> bool:
    return distance(one, other, counts) < _SAME_HILL


class Ends[Extra]:
    """Where climbs have ended, and how many starts led to each place."""

    def __init__(self, counts: np.ndarray, are_final: bool = False) -> None:
        self._counts = counts
        self._radius = _SAME_SUMMIT if are_final else _SAME_HILL
        # How far a point may lie above the end that it is taken for.
        self._slack = 1e-6 if are_final else _SAME_HILL
        self._summits: list[Summit] = []
        self._n_starts: list[int] = []
        self._extras: list[Extra] = []

    @property
    def best(self) -> Summit:
        return max(self._summits, key=height)

    def ranked(self) -> list[tuple[Summit, int, Extra]]:
        ends = zip(self._summits, self._n_starts, self._extras, strict=True)
        return sorted(ends, key=lambda end: -height(end[0]))

    def add(self, summit: Summit, n_starts: int, extra: Extra) -> None:
        index = self._find(summit)
        if index is None:
            self._summits.append(summit)
            self._n_starts.append(n_starts)
            self._extras.append(extra)
        else:
            self._n_starts[index] += n_starts
            if summit.converged and height(summit) > height(self._summits[index]):
                self._summits[index] = summit

    def holds(self, point: Point | Summit) -> bool:
        return self._find(point) is not None

    def outranks(self, point: Point | Summit, headroom: float) -> bool:
        """Whether a climb is at a known end, or near the top of a clearly lower hill."""
        deficit = height(self.best) - point.log_likelihood if self._summits else 0
        return headroom < min(NEAR_TOP, deficit / 100) or self.holds(point)

    def _find(self, point: Point | Summit) -> int | None:
        """An end that gives every site the same likelihood, whatever its parameters."""
        for index, summit in enumerate(self._summits):
            if (
                -self._slack < height(summit) - point.log_likelihood < self._radius
                and distance(summit, point, self._counts) < self._radius
            ):
                return index
        return None
