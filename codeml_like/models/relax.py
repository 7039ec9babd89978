"""RELAX: is selection weaker or stronger on the test branches than on the others?"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..engine.autodiff import Number, derive, join, plain
from ..engine.parameters import Parameter, Values, proportions
from .base import INTENSITY_CHANGE, CodonModel, Null, SiteClasses, Stone, ratio, with_last_weight
from .site import one_type

# 0 ** k has no slope in k, so the ratios stop short of it.
_CONSERVED = tuple(ratio(name, 1e-10, 1.0) for name in ("omega1", "omega2"))
_SELECTED = Parameter("omega3", 1.0, 1e10, midpoint=10.0)
_EXPONENT = Parameter("k", 0.0, 50.0, midpoint=1.0)
# A class this fast is at equilibrium on any branch that has a change. A faster one costs accuracy
# and time, so ratios level off here, smoothly; below a twentieth of it they keep six digits.
_LOG_FASTEST = float(np.log(1e4))


def _power(omegas: Number, k: Number) -> Number:
    base, exponent = plain(omegas) + 1e-300, plain(k)
    logs = np.log(base)
    excess = np.logaddexp(0, 4 * (exponent * logs - _LOG_FASTEST))
    powers = np.exp(exponent * logs - excess / 4)
    moving = powers * np.exp(-excess)
    return derive(
        powers, (omegas, lambda g: g * moving * exponent / base), (k, (moving * logs).dot)
    )


class EqualIntensity(CodonModel):
    """The null: every branch draws from the same three ratios."""

    name = "RELAX_null"
    family = "RELAX"
    citation = "Wertheim, Murrell, Smith, Kosakovsky Pond & Scheffler 2015, Mol. Biol. Evol. 32:820"
    parameters = (proportions(3), *_CONSERVED, _SELECTED, _EXPONENT.fixed_at(1.0))
    layout = one_type(3)
    is_blended = True

    def site_classes(self, *values: Number) -> SiteClasses:
        return SiteClasses(values[0], _power(join(*values[1:4]), 1.0))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        low = min(omega, 0.6)
        yield (0.98 - 0.6 * low, 0.6 * low, 0.02), low / 5, 0.9, 15.0, 1.0
        yield (0.45, 0.45, 0.1), low / 50, low, 1.2 + 5 * omega, 1.0
        yield (0.8, 0.198, 0.002), low / 10, min(4 * low, 0.9), 300.0, 1.0

    def leaps(self, *values: Number) -> Iterator[Sequence[Any]]:
        """Two conserved classes that act as one have no slope that would part them."""
        weights, omega1, omega2, omega3, k = values
        if weights[:2].min() < 1e-3 or omega2 < 1.1 * omega1:
            mean = omega1 if weights[0] > weights[1] else omega2
            for share in (0.2, 0.9):
                parted = with_last_weight(np.array([share, 1 - share, 0]), max(weights[2], 0.005))
                yield parted, mean / 100, min(mean / (1 - share), 0.9), omega3, k

    def tidy(self, values: Values) -> Values:
        weights, omega1, omega2, omega3, k = self.own(values)
        if omega2 < omega1:
            weights, omega1, omega2 = weights[[1, 0, 2]], omega2, omega1
        return {**values, **self.named([weights, omega1, omega2, omega3 if weights[2] else 1, k])}


class Relax(EqualIntensity):
    """The test branches, labelled 1, have the ratios to the power k."""

    name = "RELAX"
    parameters = (*EqualIntensity.parameters[:-1], _EXPONENT)
    layout = np.array([[0, 3], [1, 4], [2, 5]])
    n_scattered_starts = 4

    def site_classes(self, *values: Number) -> SiteClasses:
        omegas = join(*values[1:4])
        return SiteClasses(values[0], join(_power(omegas, 1.0), _power(omegas, values[4])))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        for start, k in zip(super().starts(omega), (0.4, 2.0), strict=False):
            yield *start[:-1], k
        # A large power turns a ratio just above 1 into positive selection on the test branches.
        yield (0.45, 0.45, 0.1), omega / 5, min(omega, 0.9), 1.05, 20.0

    def leaps(self, *values: Number) -> Iterator[Sequence[Any]]:
        """A power near 0, or a high one that parts ratios near 1 or saturates the third class."""
        yield from super().leaps(*values)
        weights, omega1, omega2, omega3, k = values
        # A small power lifts a ratio near 0 on the test branches, where it had no slope.
        yield weights * 0.99 + 0.01 / 3, omega1, omega2, omega3, 0.1
        if k > 1:
            yield (0.85, 0.1, 0.05), 0.7 * weights[:2] @ [omega1, omega2], 0.999, 1.1, 45.0
            weights = with_last_weight(weights + 0.02, max(weights[2], 0.005))
            if omega3 > 3:
                yield weights, omega1, omega2, omega3, np.log(2000) / np.log(omega3)
            else:
                yield weights, omega1, 0.93, max(omega3 ** (k / 40), 1.005), 40.0

    def stepping_stones(self) -> Iterator[Stone]:
        yield Stone(EqualIntensity(), lambda v: [v], exact=True, n_places=3)

    def nulls(self) -> Iterator[Null]:
        yield Null(EqualIntensity(), lambda v: v, (INTENSITY_CHANGE,))
