"""The site models M4 to M6 and M9 to M13 of Yang, Nielsen, Goldman & Pedersen (2000)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..engine.autodiff import Number
from ..engine.parameters import Parameter, proportions
from .base import POSITIVE_SELECTION, SITE_VARIATION, CodonModel, Null, SiteClasses
from .mixtures import BETA, GAMMA, NORMAL, Continuous, Mixed, Part
from .site import BETA_SHAPES, YANG_2000, Beta, beta_starts, one_type

_BETA_PART = Part(BETA, "p", "q")


def _positive(names: str, lower: float, upper: float) -> tuple[Parameter, ...]:
    return tuple(Parameter(n, lower, upper, midpoint=2.0, is_shape=True) for n in names.split())


def _capped(first: float, second: float, upper: float = 99.0) -> tuple[float, float]:
    """Two shapes, or a shape and a rate, brought within their bound at the same mean."""
    factor = min(1, upper / max(first, second))
    return first * factor, second * factor


class FixedRatios(CodonModel):
    name = family = "M4"
    citation = YANG_2000
    parameters = (proportions(5),)
    layout = one_type(5)

    def site_classes(self, *values: Number) -> SiteClasses:
        return SiteClasses(values[0], np.array([0, 1 / 3, 2 / 3, 1, 3]))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        for rarity in (min(omega + 0.1, 1), 1.5):
            weights = rarity ** np.arange(5.0)
            yield (weights / weights.sum(),)


class Gamma(Continuous):
    family = "M5"
    parameters = _positive("a b", 0.02, 49.0)
    parts = (Part(GAMMA, "a", "b"),)

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        return ((shape, shape / omega) for shape in (0.5, 0.08, 4.0))


class TwoGammas(Mixed):
    """The second has mean 1."""

    family = "M6"
    parameters = (proportions(2), *_positive("a0 b0 a1", 0.02, 49.0))
    parts = (Part(GAMMA, "a0", "b0"), Part(GAMMA, "a1", "a1"))

    def split(
        self, share: float, low: float, high: float, spread: float
    ) -> Iterator[Sequence[Any]]:
        shape = spread**-2
        yield (1 - share, share), *_capped(shape, shape / low, 49), 0.3 if high > 2 else shape
        a1 = min(shape, 8) if low > 0.4 else max(low, 0.05)
        yield (share, 1 - share), *_capped(shape, shape / high, 49), a1

    def nulls(self) -> Iterator[Null]:
        yield Null(Gamma(self.n_classes), lambda v: self.named([(1, 0), v["a"], v["b"], 1]))


class BetaAndMore(Mixed):
    """A beta distribution, and a second part with two parameters."""

    @property
    def start(self) -> float:
        return self.parts[1].start

    def around(self, mean: float, spread: float) -> tuple[float, float]:
        """The second part's parameters, from its coefficient of variation above its start."""
        excess = max(mean - self.start, 0.2 * self.start)
        if self.parts[1].kind == NORMAL:
            return self.start + excess, spread * excess
        return _capped(spread**-2, spread**-2 / excess)

    def split(
        self, share: float, low: float, high: float, spread: float
    ) -> Iterator[Sequence[Any]]:
        def beta(mean: float) -> tuple[float, float]:
            return _capped(spread**-2, spread**-2 * (1 / min(mean, 0.9) - 1))

        yield (1 - share, share), *beta(low), *self.around(high, spread)
        if not self.start and high < 1.5:
            yield (share, 1 - share), *beta(high), *self.around(low, spread)

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        yield from super().starts(omega)
        for shapes in beta_starts(omega):
            yield (0.98, 0.02), *shapes, *self.around(2, 1)

    def nulls(self) -> Iterator[Null]:
        yield Null(
            Beta(self.n_classes),
            lambda v: self.named([(1, 0), v["p"], v["q"], 1, 1]),
            # M9 may use its second part to fit the ratios below 1.
            (POSITIVE_SELECTION if self.start else SITE_VARIATION,),
        )


class BetaAndGamma(BetaAndMore):
    family = "M9"
    parameters = (proportions(2), *BETA_SHAPES, *_positive("a b", 0.005, 99.0))
    parts = (_BETA_PART, Part(GAMMA, "a", "b"))

    def nulls(self) -> Iterator[Null]:
        yield from super().nulls()
        yield Null(
            Gamma(self.n_classes),
            lambda v: self.named([(0, 1), 1, 1, v["a"], v["b"]]),
            is_standard=False,
        )


class BetaAndShiftedGamma(BetaAndMore):
    family = "M10"
    parameters = BetaAndGamma.parameters
    parts = (_BETA_PART, Part(GAMMA, "a", "b", 1.0))


class BetaAndNormal(BetaAndMore):
    family = "M11"
    parameters = (
        proportions(2),
        *BETA_SHAPES,
        Parameter("mu", 1.0, 9.0, midpoint=4.0),
        *_positive("sigma", 0.005, 99.0),
    )
    parts = (_BETA_PART, Part(NORMAL, "mu", "sigma", 1.0))


_MU2 = Parameter("mu2", 1e-4, 29.0, midpoint=1.0)


class ZeroAndTwoNormals(Mixed):
    """The first class has omega 0 and a weight of its own."""

    family = "M12"
    parameters = (
        Parameter("p_zero", 0.0, 1 - 1e-6),
        proportions(2),
        _MU2,
        *_positive("sigma1 sigma2", 1e-4, 29.0),
    )
    parts = (Part(NORMAL, 1.0, "sigma1"), Part(NORMAL, "mu2", "sigma2"))
    zero_weight = "p_zero"

    def split(
        self, share: float, low: float, high: float, spread: float
    ) -> Iterator[Sequence[Any]]:
        zero = min(spread / 3, 0.9 - 0.9 * share)
        share, low = share / (1 - zero), low / (1 - zero)
        yield zero, (share, 1 - share), low, max(high - 1, 0.3), low * spread
        if high > 1.5:
            yield zero, (1 - share, share), high, spread, high * spread


class ThreeNormals(Mixed):
    family = "M13"
    parameters = (proportions(3), _MU2, *_positive("sigma0 sigma1 sigma2", 1e-4, 29.0))
    parts = (
        Part(NORMAL, 0.0, "sigma0"),
        Part(NORMAL, 1.0, "sigma1"),
        Part(NORMAL, "mu2", "sigma2"),
    )

    def split(
        self, share: float, low: float, high: float, spread: float
    ) -> Iterator[Sequence[Any]]:
        rest = 1 - share
        lowest = rest * min(spread / 2, 0.6)
        yield (lowest, share, rest - lowest), low, low / 3, max(high - 1, 0.3), low * spread
        neutral = rest * min(low, 0.9) ** 2
        yield (rest - neutral, neutral, share), high, low, spread, high * spread


MODELS = {
    model.family: model
    for model in (
        Gamma,
        TwoGammas,
        BetaAndGamma,
        BetaAndShiftedGamma,
        BetaAndNormal,
        ZeroAndTwoNormals,
        ThreeNormals,
    )
}
