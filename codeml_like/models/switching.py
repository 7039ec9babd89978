"""Models in which a site's omega switches at random over time (Jones et al. 2018)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..engine.autodiff import Number, join
from ..engine.parameters import Parameter, Values, proportions
from .base import (
    HETEROTACHY,
    CodonModel,
    Null,
    SiteClasses,
    Stone,
    Switching,
    ratio,
)
from .distributions import in_order, one_class_fewer
from .site import Discrete, one_type

_JONES = "Jones, Youssef, Susko & Bielawski 2018, Mol. Biol. Evol. 35:1473"
_RAREST = 1e-6  # a regime is left at a rate that is inverse to its share

_SWITCHING = (
    proportions(2)._replace(name="switching_proportions", lower=_RAREST, upper=1 - _RAREST),
    ratio("switching_omegas", 1e-6, size=2),
    Parameter("delta", 0.0, 50.0, midpoint=1.0),
)


class Covarion(CodonModel):
    """Every site switches between two omegas, delta times per unit of branch length."""

    name = family = "CLM3"
    citation = _JONES
    parameters: tuple[Parameter, ...] = _SWITCHING
    layout = one_type(2)
    has_switching = True

    def site_classes(self, *values: Number) -> SiteClasses:
        return SiteClasses(*values[:2])

    def switching(self, *values: Number) -> Switching:
        return Switching(values[-3], values[-1])

    def with_switching(self, classes: SiteClasses, switching: Switching) -> Values:
        return self.named([switching.shares, classes.omegas, switching.rate])

    def tidy(self, values: Values) -> Values:
        return in_order(values, "switching_proportions", "switching_omegas")

    def stepping_stones(self) -> Iterator[Stone]:
        def starts(v: Values) -> Iterator[Values]:
            weights = np.clip(v["proportions"], 0.03, 0.97)
            yield self.named([weights, v["omegas"], 0.02])
            yield self.named([weights, v["omegas"] * [0.3, 2], 0.3])

        yield Stone(Discrete(2), starts)

    def nulls(self) -> Iterator[Null]:
        def without_switches(v: Values) -> Values:
            if v["proportions"].min() > _RAREST:
                return self.named([v["proportions"], v["omegas"], 0])
            return self.named([(0.5, 0.5), [v["proportions"] @ v["omegas"]] * 2, 0])

        yield Null(
            Discrete(2), without_switches, (HETEROTACHY,), is_asymptotic=True, on_boundary=True
        )


class StaticAndSwitching(Covarion):
    """RaMoSS: a mixture of M3 with two classes and CLM3, on one scale of branch length."""

    name = family = "RaMoSS"
    parameters = (
        Parameter("p_static", 0.0, 1.0),
        proportions(2),
        ratio("omegas", 1e-6, size=2),
        *_SWITCHING,
    )
    layout = one_type(4)
    n_scattered_starts = 12

    def site_classes(self, *values: Number) -> SiteClasses:
        p_static, weights, omegas, switching_weights, switching_omegas, _ = values
        return SiteClasses(
            join(p_static * weights, (1 - p_static) * switching_weights),
            join(omegas, switching_omegas),
        )

    def with_switching(self, classes: SiteClasses, switching: Switching) -> Values:
        weights, omegas = classes.weights[:2], classes.omegas
        static = [weights.sum(), weights / weights.sum(), omegas[:2]]
        return self.named([*static, switching.shares, omegas[2:], switching.rate])

    def tidy(self, values: Values) -> Values:
        return in_order(super().tidy(values), "proportions", "omegas")

    def leaps(self, *values: Number) -> Iterator[Sequence[Any]]:
        """Let another of the gene's classes be the one that switches, or part the static ones."""
        weights, omegas = one_class_fewer(*self.site_classes(*values)[:2])
        weights, omegas = weights * 0.97 + 0.01, omegas + 1e-3
        for switching, high, delta in ((1, 0.5, 1.0), (2, 0.5, 1.0), (2, 0.2, 20.0)):
            static = np.arange(3) != switching
            share, regimes = weights[static].sum(), omegas[switching] * np.array([0.01, 1 / high])
            yield share, weights[static] / share, omegas[static], (1 - high, high), regimes, delta
        p_static, mean = np.clip(values[0], 0.02, 0.98), values[1] @ values[2]
        yield p_static, (0.1, 0.9), (mean / 100, 1.1 * mean), *values[3:]
        yield p_static, (0.9, 0.1), (0.9 * mean, 5 * mean), *values[3:]

    def stepping_stones(self) -> Iterator[Stone]:
        def from_switching(v: Values) -> Iterator[Values]:
            weights, omegas, delta = Covarion().own(v)
            low, high = omegas + 1e-3
            weights, delta = np.clip(weights, 0.1, 0.9), delta + 0.01
            yield self.named(
                [0.7, (0.8, 0.2), (low, high / 3), (0.6, 0.4), (2 * low, 2 * high), 3 * delta]
            )
            yield self.named([0.3, (0.7, 0.3), (low, 2 * high), weights, (low, high / 2), delta])
            yield self.named(
                [0.88, (0.75, 0.25), (low, high / 3), (0.8, 0.2), (high / 2, 5 * high), 0.4]
            )

        def from_static(v: Values) -> Iterator[Values]:
            weights, omegas = v["proportions"] * 0.96 + 0.01, v["omegas"] + 1e-3
            for static, switching in (([0, 1], [2, 3]), ([0, 3], [1, 2]), ([2, 3], [0, 1])):
                share = weights[static].sum()
                own = [weights[static] / share, omegas[static]]
                yield self.named(
                    [share, *own, weights[switching] / (1 - share), omegas[switching], 0.03]
                )

        yield Stone(Covarion(), from_switching, exact=True)
        yield Stone(Discrete(4), from_static)

    def nulls(self) -> Iterator[Null]:
        def all_switching(v: Values) -> Values:
            weights, omegas, _ = own = Covarion().own(v)
            return self.named([0, weights, omegas, *own])

        yield Null(Covarion(), all_switching)
