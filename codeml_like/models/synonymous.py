"""Synonymous and nonsynonymous rates that vary among sites (Kosakovsky Pond & Muse 2005).

The `form` of a model's distributions is "" for general discrete ones, or a suffix of its name.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..data.tree import Tree
from ..engine.autodiff import Number
from ..engine.parameters import Parameter, Values
from .base import (
    LINEAGE_VARIATION,
    MAX_OMEGA,
    SITE_VARIATION,
    SYNONYMOUS_VARIATION,
    CodonModel,
    Null,
    SiteClasses,
    Stone,
    ratio,
)
from .distributions import Distribution, Gamma, GeneralDiscrete
from .site import Discrete, OneRatio, one_type

GAMMA, GAMMA_AND_ZERO = "+G", "+G+I"
CITATION = "Kosakovsky Pond & Muse 2005, Mol. Biol. Evol. 22:2375"

_SLOWEST = 1e-8
_PLACES = (1e-6, 0.1, 0.3, 0.7, 1.4, 2.5, 4.5, 8.0, 16.0, 50.0)


def _relative(weights: str, rates: str, n_classes: int) -> GeneralDiscrete:
    parameter = Parameter(rates, _SLOWEST, MAX_OMEGA, n_classes, midpoint=2.0, mean_by=weights)
    return GeneralDiscrete(weights, parameter, _PLACES)


def _synonymous(n_classes: int, form: str) -> Distribution:
    if form:
        return Gamma(n_classes, "synonymous_shape")
    return _relative("synonymous_proportions", "synonymous_rates", n_classes)


def _nonsynonymous(n_classes: int, form: str, is_relative: bool = False) -> Distribution:
    if form:
        mean = None if is_relative else ratio("omega", _SLOWEST)
        return Gamma(n_classes, "shape", mean, "p_zero" if form == GAMMA_AND_ZERO else None)
    if is_relative:
        return _relative("proportions", "relative_omegas", n_classes)
    return GeneralDiscrete("proportions", ratio("omegas", _SLOWEST, size=n_classes), _PLACES)


def _added_variation(null: CodonModel, embed: Any, form: str, *processes: str) -> Null:
    """One gamma shape more is a parameter on its boundary. More weights are unidentified."""
    return Null(null, embed, processes, is_asymptotic=form == GAMMA, on_boundary=form == GAMMA)


class Constant(OneRatio):
    name = "Constant"
    same_as = OneRatio.name
    citation = "Muse & Gaut 1994, Mol. Biol. Evol. 11:715"


class DiscreteNonsynonymous(Discrete):
    family = "Nonsynonymous"
    citation = CITATION

    def __init__(self, n_classes: int) -> None:
        super().__init__(n_classes)
        self.same_as, self.name = self.name, f"Nonsynonymous({n_classes})"


class _Composed(CodonModel):
    """A model whose parameters are mostly those of some distributions."""

    citation = CITATION
    _distributions: tuple[Distribution, ...]

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        for distribution in self._distributions:
            for step in distribution.probes(self.named(values)):
                yield [self.own(probe) for probe in step]

    def _by_name(self, values: Sequence[Number]) -> Values:
        return {p.name: value for p, value in zip(self.parameters, values, strict=True)}


class GammaNonsynonymous(_Composed):
    family = "Nonsynonymous"

    def __init__(self, n_classes: int, form: str) -> None:
        self.name, self._form = f"Nonsynonymous({n_classes}){form}", form
        self._distributions = (self._omegas,) = (_nonsynonymous(n_classes, form),)
        self.parameters = self._omegas.parameters
        self.layout = one_type(n_classes)

    def site_classes(self, *values: Number) -> SiteClasses:
        return SiteClasses(*self._omegas.classes(self._by_name(values)))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        return map(self.own, self._omegas.starts(omega))

    def nulls(self) -> Iterator[Null]:
        yield _added_variation(
            OneRatio(), lambda v: self._omegas.constant(v["omega"]), self._form, SITE_VARIATION
        )
        if self._form == GAMMA_AND_ZERO:
            smaller = GammaNonsynonymous(self.n_classes - 1, GAMMA)
            yield Null(smaller, _without_zeros, is_asymptotic=True, on_boundary=True)


def _without_zeros(values: Values) -> Values:
    return {**values, "p_zero": np.float64(0)}


def nonsynonymous(n_classes: int, form: str) -> CodonModel:
    return GammaNonsynonymous(n_classes, form) if form else DiscreteNonsynonymous(n_classes)


class Proportional(_Composed):
    """One omega, and a rate for each site that multiplies both kinds of change."""

    family = "Proportional"
    has_speeds = True

    def __init__(self, n_classes: int, form: str) -> None:
        self.name, self._form = f"Proportional({n_classes}){form}", form
        self._distributions = (self._speeds,) = (_synonymous(n_classes, form),)
        self.parameters = (*self._speeds.parameters, *OneRatio.parameters)
        self.layout = one_type(n_classes)

    def site_classes(self, *values: Number) -> SiteClasses:
        named = self._by_name(values)
        weights, speeds = self._speeds.classes(named)
        return SiteClasses(weights, named["omega"] * np.ones(self.n_classes), speeds)

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        return (self.own({**start, "omega": omega}) for start in self._speeds.starts(1.0))

    def tidy(self, values: Values) -> Values:
        return self._speeds.tidy(self._speeds.scaled(values, 1 / self._speeds.mean(values)))

    def nulls(self) -> Iterator[Null]:
        yield _added_variation(
            OneRatio(),
            lambda v: {**v, **self._speeds.constant(1.0)},
            self._form,
            SITE_VARIATION,
            SYNONYMOUS_VARIATION,
        )


class GammaRates(Proportional):
    """M0 with codeml's gamma rates."""

    family = "M0"
    citation = "Goldman & Yang 1994, Mol. Biol. Evol. 11:725; Yang 1994, J. Mol. Evol. 39:306"

    def __init__(
        self, n_classes: int, fixed_omega: float | None, fixed_shape: float | None
    ) -> None:
        self.name, self._form, self._fixed_omega = "M0" + GAMMA, GAMMA, fixed_omega
        self._distributions = (self._speeds,) = (Gamma(n_classes, "shape"),)
        (shape,) = self._speeds.parameters
        self._shape_is_free = fixed_shape is None
        shape = shape if fixed_shape is None else shape.fixed_at(fixed_shape)
        self.parameters = (*OneRatio(fixed_omega).parameters, shape)
        self.layout = one_type(n_classes)

    def nulls(self) -> Iterator[Null]:
        if self._shape_is_free:
            null = OneRatio(self._fixed_omega)
            yield from (case._replace(model=null) for case in super().nulls())


class Dual(_Composed):
    """Two independent rates. The classes run through the nonsynonymous ones first."""

    family = "Dual"
    has_speeds = True

    def __init__(self, n_speeds: int, n_omegas: int, form: str, alias: str | None = None) -> None:
        self._shape = (n_speeds, n_omegas, form)
        self.same_as = f"{self.family}({n_speeds}x{n_omegas}){form}"
        self.name = alias or self.same_as
        self._speeds = _synonymous(n_speeds, form)
        self._omegas = _nonsynonymous(n_omegas, form, is_relative=self.has_branch_omegas)
        self._distributions = (self._speeds, self._omegas)
        self.parameters = (*self._speeds.parameters, *self._omegas.parameters)
        self.layout = one_type(n_speeds * n_omegas)
        self.n_scattered_starts = 0 if form or self.has_branch_omegas else 4

    def site_classes(self, *values: Number) -> SiteClasses:
        named = self._by_name(values)
        speed_weights, speeds = self._speeds.classes(named)
        omega_weights, omegas = self._omegas.classes(named)
        # The slowest class of a gamma distribution can be 0 to all digits.
        speeds = (speeds + 1e-30).reshape(-1, 1)
        return SiteClasses(
            (speed_weights.reshape(-1, 1) * omega_weights).reshape(-1),
            (omegas / speeds).reshape(-1),
            (speeds * np.ones(self._omegas.n_classes)).reshape(-1),
        )

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        speeds, omegas = list(self._speeds.starts(1.0)), list(self._omegas.starts(omega))
        for i, own_speeds in enumerate(speeds):
            for j, own_omegas in enumerate(omegas):
                if i == 0 or j == 0 or i == j:
                    yield self.own(own_speeds | own_omegas)

    def tidy(self, values: Values) -> Values:
        factor = 1 / self._speeds.mean(values)
        for distribution in self._distributions:
            values = distribution.tidy(distribution.scaled(values, factor))
        return values

    def nulls(self) -> Iterator[Null]:
        n_speeds, n_omegas, form = self._shape
        yield _added_variation(
            nonsynonymous(n_omegas, form),
            lambda v: {**v, **self._speeds.constant(1.0)},
            GAMMA if form else "",
            SYNONYMOUS_VARIATION,
        )
        if form == GAMMA_AND_ZERO:
            smaller = Dual(n_speeds, n_omegas - 1, GAMMA)
            yield Null(smaller, _without_zeros, is_asymptotic=True, on_boundary=True)
        if not form and n_speeds > 2:
            yield Null(
                Dual(n_speeds - 1, n_omegas, ""), self._padded, (SYNONYMOUS_VARIATION,), False
            )
        if not form and n_omegas > 2:
            yield Null(Dual(n_speeds, n_omegas - 1, ""), self._padded, is_standard=False)

    def _padded(self, values: Values) -> Values:
        for distribution in self._distributions:
            assert isinstance(distribution, GeneralDiscrete)
            values = {**values, **distribution.named(*distribution.classes(values))}
        return values


class LineageDual(Dual):
    """Dual, with the nonsynonymous rates of each branch multiplied by an omega of its own."""

    family = "LineageDual"
    has_branch_omegas = True

    def __init__(self, n_speeds: int, n_omegas: int, form: str, n_branches: int) -> None:
        super().__init__(n_speeds, n_omegas, form)
        self._branches = np.arange(n_branches)
        by_branch = ratio("branch_omegas", _SLOWEST, size=n_branches, informed_by=self._branches)
        self.parameters = (*self.parameters, by_branch)
        self.layout = np.arange(self.n_classes * n_branches).reshape(-1, n_branches)

    def branch_types(self, tree: Tree) -> np.ndarray:
        return self._branches

    def site_classes(self, *values: Number) -> SiteClasses:
        weights, omegas, speeds = super().site_classes(*values)
        relative = omegas * (weights @ speeds / (weights @ (speeds * omegas)))
        return SiteClasses(
            weights,
            (relative.reshape(-1, 1) * values[-1]).reshape(-1),
            (speeds.reshape(-1, 1) * np.ones(len(self._branches))).reshape(-1),
        )

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        yield from ()

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        yield from ()

    def stepping_stones(self) -> Iterator[Stone]:
        yield Stone(Dual(*self._shape), lambda v: [self._from_dual(v)], exact=True, n_places=2)

    def tidy(self, values: Values) -> Values:
        for distribution in self._distributions:
            values = distribution.tidy(distribution.scaled(values, 1 / distribution.mean(values)))
        return values

    def nulls(self) -> Iterator[Null]:
        yield Null(Dual(*self._shape), self._from_dual, (LINEAGE_VARIATION,), is_asymptotic=True)

    def _from_dual(self, values: Values) -> Values:
        mean = _nonsynonymous(*self._shape[1:]).mean(values)
        relative = {} if self._shape[2] else {"relative_omegas": values["omegas"] / mean}
        omegas = np.full(len(self._branches), mean / self._speeds.mean(values))
        return {**values, **relative, "branch_omegas": omegas}
