"""Mixtures of continuous distributions of omega, cut into equally likely classes.

Each class has its median as omega. It then belongs to one part of the mixture or another, and
nearly every way to share out the classes has an optimum of its own. So the starts try several.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..engine import _distributions
from ..engine.autodiff import Number, derive, plain
from ..engine.parameters import Values
from .base import CodonModel, SiteClasses, Stone
from .site import YANG_2000, Discrete, one_type

BETA, GAMMA, NORMAL = _distributions.KINDS


class Part(NamedTuple):
    kind: int
    first: Number  # p, the shape or the mean
    second: Number  # q, the rate or the standard deviation
    start: float = 0.0  # a gamma distribution is shifted there, and a normal one is cut there


def mixture_medians(weights: Number, parts: Sequence[Part], n_classes: int) -> Number:
    rows = zip(parts, plain(weights), strict=True)
    table = np.array([(p.kind, p.start, w, plain(p.first), plain(p.second)) for p, w in rows])
    medians, slopes = _distributions.mixture_medians(table, n_classes)
    links = [(weights, slopes[:, :, 0].T.dot)]
    for i, part in enumerate(parts):
        links += [(part.first, slopes[:, i, 1].dot), (part.second, slopes[:, i, 2].dot)]
    return derive(medians, *links)


class Continuous(CodonModel):
    citation = YANG_2000

    def __init__(self, n_classes: int) -> None:
        self.name = self.family
        self.layout = one_type(n_classes)
        self._n_medians = n_classes

    def mixture(self, *values: Number) -> tuple[Number, Sequence[Part]]:
        """The weights and the parts."""
        raise NotImplementedError

    def site_classes(self, *values: Number) -> SiteClasses:
        n = self._n_medians
        return SiteClasses(np.full(n, 1 / n), mixture_medians(*self.mixture(*values), n))


class _Guessed(CodonModel):
    """A model once more, so that its many guesses are screened before any is climbed."""

    name = family = "guesses"

    def __init__(self, model: "Mixed") -> None:
        self._model, self.parameters, self.layout = model, model.parameters, model.layout

    def site_classes(self, *values: Number) -> SiteClasses:
        return self._model.site_classes(*values)

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        return self._model.guesses(omega)


class Mixed(Continuous):
    """Of several parts."""

    def split(
        self, share: float, low: float, high: float, spread: float
    ) -> Iterator[Sequence[Any]]:
        """With a `share` of sites near `high` and the rest near `low`, to a relative `spread`."""
        raise NotImplementedError

    def guesses(self, omega: float) -> Iterator[Sequence[Any]]:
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
        yield Stone(_Guessed(self), lambda v: [v], n_places=3)

    def _whole_classes(self, *shares: float) -> list[float]:
        n = self._n_medians
        return sorted({min(max(round(share * n), 1), n - 1) / n for share in shares})
