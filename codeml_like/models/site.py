"""Models in which omega varies among sites, and not among branches."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..engine import _distributions
from ..engine.autodiff import Number, derive, join, plain
from ..engine.parameters import Parameter, Values, proportions
from .base import (
    POSITIVE_SELECTION,
    PROBE_ANY_OMEGAS,
    PROBE_OMEGAS,
    PROBE_WEIGHTS,
    SITE_VARIATION,
    CodonModel,
    Grid,
    Null,
    SiteClasses,
    midpoints,
    ratio,
    triangle,
    with_last_weight,
)
from .distributions import discrete_starts, in_order, relocations

YANG_2000 = "Yang, Nielsen, Goldman & Pedersen 2000, Genetics 155:431"
_YANG_2005 = "Yang, Wong & Nielsen 2005, Mol. Biol. Evol. 22:1107"

CONSERVED = ratio("omega0", 1e-6, 1.0)
BETA_SHAPES = tuple(Parameter(name, 0.005, 99.0, midpoint=2.0, is_shape=True) for name in "pq")


def one_type(n_classes: int) -> np.ndarray:
    return np.arange(n_classes)[:, None]


def conserved_starts(omega: float) -> tuple[float, float]:
    """A share of conserved sites and their omega that, with neutral sites, come near `omega`."""
    omega = min(omega, 0.7)
    return 1 - 0.6 * omega, 0.4 * omega


def with_empty_class_neutral(model: CodonModel, values: Values) -> Values:
    """An empty last class has an arbitrary omega. A value of 1 suggests no selection."""
    last = model.parameters[-1]
    if values["proportions"][-1] > 0 or np.any(last.lower == last.upper):
        return values
    return {**values, last.name: np.float64(1)}


def last_class_probes(
    values: Sequence[Number], omegas: Sequence[float] = PROBE_OMEGAS
) -> Iterator[list[Sequence[Any]]]:
    """Move the last class, given as the last proportion and the last parameter."""
    weights, *between, _ = values
    for omega in omegas:
        yield [(with_last_weight(weights, w), *between, omega) for w in PROBE_WEIGHTS]


class OneRatio(CodonModel):
    name = family = "M0"
    citation = "Goldman & Yang 1994, Mol. Biol. Evol. 11:725"
    parameters = (ratio("omega", 1e-4),)
    layout = one_type(1)

    def __init__(self, fixed_omega: float | None = None) -> None:
        self.fix_last_omega(fixed_omega)

    def site_classes(self, *values: Number) -> SiteClasses:
        return SiteClasses(np.ones(1), join(*values))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        yield (omega,)


class NearlyNeutral(CodonModel):
    name = family = "M1a"
    citation = _YANG_2005
    parameters = (proportions(2), CONSERVED)
    layout = one_type(2)

    def site_classes(self, *values: Number) -> SiteClasses:
        weights, omega0 = values
        return SiteClasses(weights, join(omega0, 1.0))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        p0, omega0 = conserved_starts(omega)
        yield (p0, 1 - p0), omega0
        yield (p0 / 2, 1 - p0 / 2), omega0 / 10
        yield (p0 / 10, 1 - p0 / 10), omega0 / 100

    def nulls(self) -> Iterator[Null]:
        yield Null(OneRatio(), lambda v: self.named([(1, 0), v["omega"]]), is_standard=False)


class PositiveSelection(CodonModel):
    name = family = "M2a"
    citation = _YANG_2005
    parameters = (proportions(3), CONSERVED, ratio("omega2", 1.0))
    layout = one_type(3)

    def __init__(self, fixed_omega: float | None = None) -> None:
        self._fixed_omega = fixed_omega
        self.fix_last_omega(fixed_omega)

    def site_classes(self, *values: Number) -> SiteClasses:
        weights, omega0, omega2 = values
        return SiteClasses(weights, join(omega0, 1.0, omega2))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        p0, omega0 = conserved_starts(omega)
        for p2, omega2 in ((0.1, 2.0 + omega), (0.01, 12.0), (0.3, 1.2 + omega)):
            yield with_last_weight(np.array([p0, 1 - p0, 0]), p2), omega0, omega2
        yield (p0 / 8, 0.9 - p0 / 8, 0.1), omega0 / 100, 2.0 + omega

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        return last_class_probes(values)

    def tidy(self, values: Values) -> Values:
        return with_empty_class_neutral(self, values)

    def nulls(self) -> Iterator[Null]:
        yield Null(
            NearlyNeutral(),
            lambda v: self.named([[*v["proportions"], 0], v["omega0"], 1]),
            (POSITIVE_SELECTION,),
        )

    def grid(self) -> Grid | None:
        if self._fixed_omega == 1:
            return None
        axes = {"w0": midpoints(0, 1), "w2": midpoints(1, 11)}
        return Grid({}, triangle(), axes, lambda w0, w2: [[w0], [1.0], [w2]])


class RelaxedSelection(PositiveSelection):
    name = family = "M2a_rel"
    citation = "Weadick & Chang 2012, Mol. Biol. Evol. 29:1297"
    parameters = (proportions(3), CONSERVED, ratio("omega2", 1e-6))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        yield from super().starts(omega)
        omega = min(omega, 0.6)
        yield (0.55, 0.1, 0.35), omega / 10, omega
        yield (0.7, 0.05, 0.25), omega / 3, min(3 * omega, 0.7)
        yield (0.35, 0.1, 0.55), omega, omega / 20

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        return last_class_probes(values, [omega for omega in PROBE_ANY_OMEGAS if omega != 1])

    def tidy(self, values: Values) -> Values:
        values = with_empty_class_neutral(self, values)
        weights, omega0, omega2 = self.own(values)
        if omega2 >= omega0 or self._fixed_omega is not None:
            return values
        return {**values, **self.named([weights[::-1], omega2, omega0])}

    def nulls(self) -> Iterator[Null]:
        yield from (Null(null.model, null.embed, is_standard=False) for null in super().nulls())
        yield Null(PositiveSelection(), lambda v: v, is_standard=False)

    def grid(self) -> None:
        return None


class Discrete(CodonModel):
    family = "M3"
    citation = YANG_2000

    def __init__(self, n_classes: int) -> None:
        self.name = f"M3({n_classes})"
        self.parameters = (proportions(n_classes), ratio("omegas", 1e-6, size=n_classes))
        self.layout = one_type(n_classes)

    def site_classes(self, *values: Number) -> SiteClasses:
        return SiteClasses(*values)

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        return ((weights, omega * rates) for weights, rates in discrete_starts(self.n_classes))

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        weights, omegas = values
        for step in relocations(weights, omegas, PROBE_ANY_OMEGAS):
            yield [*step]

    def tidy(self, values: Values) -> Values:
        return in_order(values, "proportions", "omegas")

    def nulls(self) -> Iterator[Null]:
        def padded(weights: Any, omegas: Any) -> Values:
            empty = self.n_classes - len(weights)
            return self.named([[*weights, *[0] * empty], [*omegas, *[omegas[-1]] * empty]])

        yield Null(OneRatio(), lambda v: padded([1], [v["omega"]]))
        if self.n_classes > 2:
            yield Null(Discrete(self.n_classes - 1), lambda v: padded(*self.own(v)))
            yield Null(
                RelaxedSelection(),
                lambda v: padded(v["proportions"], [v["omega0"], 1, v["omega2"]]),
                is_standard=False,
            )


def beta_medians(p: Number, q: Number, n_classes: int) -> Number:
    medians, by_p, by_q = _distributions.beta_medians(plain(p), plain(q), n_classes)
    return derive(medians, (p, by_p.dot), (q, by_q.dot))


def beta_starts(
    omega: float, totals: Sequence[float] = (2, 0.3, 15)
) -> Iterator[tuple[float, float]]:
    mean = min(max(omega, 0.01), 0.6)
    for total in totals:
        yield total * mean, total * (1 - mean)


class Beta(CodonModel):
    name = family = "M7"
    citation = YANG_2000
    parameters = BETA_SHAPES

    def __init__(self, n_classes: int = 10) -> None:
        self.layout = one_type(n_classes)

    def site_classes(self, *values: Number) -> SiteClasses:
        p, q = values
        return SiteClasses(
            np.full(self.n_classes, 1 / self.n_classes), beta_medians(p, q, self.n_classes)
        )

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        yield from beta_starts(omega)
        # With all classes but one at 0 or 1, the discrete beta has optima of its own.
        yield from beta_starts(omega, totals=[0.03] if omega > 0.15 else [])


class BetaAndOmega(CodonModel):
    family = "M8"
    citation = YANG_2000
    parameters = (proportions(2), *BETA_SHAPES, ratio("omega_s", 1.0))

    def __init__(self, n_beta: int = 10, fixed_omega: float | None = None) -> None:
        self.name = "M8a" if fixed_omega == 1 else "M8"
        self.layout = one_type(n_beta + 1)
        self._fixed_omega = fixed_omega
        self._spread = np.zeros((2, n_beta + 1))
        self._spread[0, :-1], self._spread[1, -1] = 1 / n_beta, 1
        self.fix_last_omega(fixed_omega)

    def site_classes(self, *values: Number) -> SiteClasses:
        weights, p, q, omega_s = values
        omegas = join(beta_medians(p, q, self.n_classes - 1), omega_s)
        return SiteClasses(weights @ self._spread, omegas)

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        broad, u_shaped, _ = beta_starts(omega)
        (narrow,) = beta_starts(min(omega, 0.5) / 3, totals=[90])
        if self._fixed_omega is not None:
            yield (0.4, 0.6), 3.0, 50.0, 1.1
        yield (0.9, 0.1), *broad, 2.0 + omega
        yield (0.99, 0.01), *broad, 12.0
        yield (0.85, 0.15), *u_shaped, 2.0 + omega
        share = min(omega / 2, 0.5)
        yield (1 - share, share), *narrow, 1.1 + omega
        if omega > 0.4:
            yield (0.1, 0.9), 0.1, 5.0, 1.1

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        return last_class_probes(values)

    def tidy(self, values: Values) -> Values:
        return with_empty_class_neutral(self, values)

    def nulls(self) -> Iterator[Null]:
        n_beta = self.n_classes - 1
        yield Null(
            Beta(n_beta),
            lambda v: self.named([(1, 0), v["p"], v["q"], 1]),
            (POSITIVE_SELECTION if self.name == "M8" else SITE_VARIATION,),
            is_standard=self.name == "M8",
        )
        if self._fixed_omega is None:
            yield Null(
                BetaAndOmega(n_beta, 1.0),
                lambda v: v,
                (POSITIVE_SELECTION,),
                is_asymptotic=True,
                on_boundary=True,
            )

    def grid(self) -> Grid | None:
        if self.name == "M8a":
            return None
        axes = {"p0": midpoints(0, 1), "p": midpoints(0, 2), "q": midpoints(0, 2)}
        # Unlike the fit, the grid cuts the beta distribution into bins of equal width.
        p, q, x = (
            a.ravel()
            for a in np.meshgrid(axes["p"], axes["q"], np.arange(1, 10) / 10, indexing="ij")
        )
        bins = np.diff(_distributions.beta_cdf(p, q, x).reshape(100, 9), prepend=0, append=1)
        p0 = np.repeat(axes["p0"], 100)[:, None]
        weights = np.hstack([p0 * np.tile(bins, (10, 1)), 1 - p0])
        conserved = midpoints(0, 1)[:, None].tolist()
        return Grid(axes, weights, {"ws": midpoints(1, 11)}, lambda ws: [*conserved, [ws]])
