"""Mixtures of continuous distributions of omega, cut into equally likely classes.

Each class has its median as omega. It then belongs to one part of the mixture or another, and
nearly every way to share out the classes has an optimum of its own. So the starts try several.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..engine import _mixtures
from ..engine.autodiff import Number, derive, join, plain
from ..engine.parameters import Values
from .base import CodonModel, SiteClasses, Stone
from .site import YANG_2000, Discrete, one_type

BETA, GAMMA, NORMAL = _mixtures.KINDS


class Part(NamedTuple):
    """Each of its two parameters is a name or a constant."""

    kind: int
    first: str | float  # p, the shape or the mean
    second: str | float  # q, the rate or the standard deviation
    start: float = 0.0  # a gamma distribution is shifted there, and a normal one is cut there


class Continuous(CodonModel):
    """Several `parts` are weighed by the parameter `proportions`."""

    citation = YANG_2000
    parts: tuple[Part, ...]
    zero_weight: str | None = None  # the parameter that weighs a first class of omega 0

    def __init__(self, n_classes: int) -> None:
        self.name = self.family
        self.layout = one_type(n_classes + bool(self.zero_weight))
        self._n_medians = n_classes

    def part_table(self, values: Values) -> np.ndarray:
        """A row for each part: its kind, start, weight and two parameters."""
        rows = zip(self.parts, plain(values.get("proportions", [1])), strict=True)
        return np.array(
            [
                (p.kind, p.start, w, *(plain(values[x]) if type(x) is str else x for x in p[1:3]))
                for p, w in rows
            ]
        )

    def site_classes(self, *own: Number) -> SiteClasses:
        values = {p.name: value for p, value in zip(self.parameters, own, strict=True)}
        medians, slopes = _mixtures.mixture_medians(self.part_table(values), self._n_medians)
        links = [(values.get("proportions"), slopes[:, :, 0].T.dot)]
        for i, part in enumerate(self.parts):
            named = [(j, name) for j, name in enumerate(part[1:3], 1) if type(name) is str]
            links += [(values[name], slopes[:, i, j].dot) for j, name in named]
        weights, omegas = np.full(self._n_medians, 1 / self._n_medians), derive(medians, *links)
        if not self.zero_weight:
            return SiteClasses(weights, omegas)
        zero = values[self.zero_weight]
        return SiteClasses(join(zero, weights * (1 - zero)), join(0.0, omegas))


class Mixed(Continuous):
    """Of several parts."""

    has_rugged_map = True

    def split(
        self, share: float, low: float, high: float, spread: float
    ) -> Iterator[Sequence[Any]]:
        """With a `share` of sites near `high` and the rest near `low`, to a relative `spread`."""
        raise NotImplementedError

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        for share in self._whole_classes(0.0, 0.1, 0.2, 0.3, 0.5, 0.7):
            for contrast, spread in ((6, 0.3), (15, 0.8), (40, 1.8)):
                low = omega / (1 - share + contrast * share)
                yield from self.split(share, low, contrast * low, spread)

    def stepping_stones(self) -> Iterator[Stone]:
        def near_two_classes(v: Values) -> Iterator[Values]:
            low, high = np.maximum(v["omegas"], 0.01)
            (share,) = self._whole_classes(v["proportions"][1])
            # As narrow as the bounds allow, since a climb towards them is a slow one.
            return map(self.named, self.split(share, low, high, 0.1))

        yield Stone(Discrete(2), near_two_classes)

    def _whole_classes(self, *shares: float) -> list[float]:
        n = self._n_medians
        return sorted({min(max(round(share * n), 1), n - 1) / n for share in shares})
