"""Models in which omega varies among branches, with or without variation among sites."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..data.tree import Tree
from ..engine.autodiff import Number, join
from ..engine.parameters import Parameter, Values, proportions
from .base import (
    LINEAGE_VARIATION,
    POSITIVE_SELECTION,
    PROBE_WEIGHTS,
    CodonModel,
    Grid,
    Null,
    SiteClasses,
    Stone,
    midpoints,
    ratio,
    triangle,
    with_last_weight,
)
from .site import (
    CONSERVED,
    NearlyNeutral,
    OneRatio,
    RelaxedSelection,
    conserved_starts,
    last_class_probes,
    with_empty_class_neutral,
)


class BranchRatios(CodonModel):
    name = family = "branch"
    citation = "Yang 1998, Mol. Biol. Evol. 15:568"

    def __init__(self, types: np.ndarray, fixed_omega: float | None = None) -> None:
        self._types = types
        n_types = int(types.max()) + 1
        self.parameters = (ratio("omegas", 1e-4, size=n_types, informed_by=types),)
        self.layout = np.arange(n_types)[None, :]
        self._fixed_omega = fixed_omega
        self.fix_last_omega(fixed_omega)

    def branch_types(self, tree: Tree) -> np.ndarray:
        return self._types

    def site_classes(self, *values: Number) -> SiteClasses:
        return SiteClasses(np.ones(1), *values)

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        for start in (omega, 1.5 if omega < 0.7 else 0.2):
            yield (np.full(self.layout.size, start),)

    def nulls(self) -> Iterator[Null]:
        if self._fixed_omega is None:
            yield Null(
                OneRatio(),
                lambda v: {"omegas": np.full(self.layout.size, v["omega"])},
                (LINEAGE_VARIATION,),
                is_asymptotic=True,
            )


class FreeRatios(BranchRatios):
    name = family = "free-ratio"
    has_branch_omegas = True

    def __init__(self, labels: np.ndarray, fixed_omega: float | None = None) -> None:
        super().__init__(np.arange(len(labels)), fixed_omega)
        self._labels = labels

    def nulls(self) -> Iterator[Null]:
        yield from super().nulls()
        if self._fixed_omega is None and self._labels.any():
            yield Null(
                BranchRatios(self._labels),
                lambda v: {"omegas": v["omegas"][self._labels]},
                (LINEAGE_VARIATION,),
                is_asymptotic=True,
            )


def branch_site_weights(p: Number) -> Number:
    background = p[:2]
    return join(background, background * (p[2] / (p[0] + p[1])))


class BranchSite(CodonModel):
    """Model A. Classes 2a and 2b are classes 0 and 1 with omega2 on the foreground."""

    family = "A"
    citation = "Zhang, Nielsen & Yang 2005, Mol. Biol. Evol. 22:2472"
    parameters: tuple[Parameter, ...] = (proportions(3), CONSERVED, ratio("omega2", 1.0))
    layout = np.array([[0, 0], [1, 1], [0, 2], [1, 2]])
    selected_classes = (2, 3)

    def __init__(self, fixed_omega: float | None = None) -> None:
        self.name = "A_null" if fixed_omega == 1 else "A"
        self._fixed_omega = fixed_omega
        self.fix_last_omega(fixed_omega)

    def site_classes(self, *values: Number) -> SiteClasses:
        p, omega0, omega2 = values
        return SiteClasses(branch_site_weights(p), join(omega0, 1.0, omega2))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        p0, omega0 = conserved_starts(omega)
        for p2, omega2 in ((0.05, 8.0), (0.4, 1.5)):
            yield with_last_weight(np.array([p0, 1 - p0, 0]), p2), omega0, omega2
        yield (p0 / 8, 0.9 - p0 / 8, 0.1), omega0 / 100, 3.0

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        return last_class_probes(values)

    def tidy(self, values: Values) -> Values:
        return with_empty_class_neutral(self, values)

    def nulls(self) -> Iterator[Null]:
        if self._fixed_omega is None:
            yield Null(
                BranchSite(1.0),
                lambda v: v,
                (POSITIVE_SELECTION,),
                is_asymptotic=True,
                on_boundary=True,
                decide_on_chi2=True,
            )
        yield Null(
            NearlyNeutral(),
            lambda v: self.named([[*v["proportions"], 0], v["omega0"], 1]),
            (LINEAGE_VARIATION, POSITIVE_SELECTION),
            is_standard=False,
        )

    def grid(self) -> Grid | None:
        if self._fixed_omega is not None:
            return None
        p = triangle()
        weights = np.hstack([p[:, :2], p[:, :2] * p[:, 2:] / (1 - p[:, 2:])])
        axes = {"w0": midpoints(0, 1), "w2": midpoints(1, 11)}
        return Grid({}, weights, axes, lambda w0, w2: [[w0, w0], [1.0, 1.0], [w0, w2], [1.0, w2]])


class CladeC(CodonModel):
    """Two classes shared by all branches, and a third with its own omega in each clade."""

    name = family = "CmC"
    citation = "Bielawski & Yang 2004, J. Mol. Evol. 59:121"
    _shared: tuple[Parameter, ...] = (CONSERVED,)

    def __init__(self, types: np.ndarray, fixed_omega: float | None = None) -> None:
        self._types = types
        self._n_types = n_types = int(types.max()) + 1
        self._fixed_omega = fixed_omega
        divergent = ratio("clade_omegas", 1e-6, size=n_types, informed_by=types)
        self.parameters = (proportions(3), *self._shared, divergent)
        self.layout = np.array([[0] * n_types, [1] * n_types, range(2, 2 + n_types)])
        self.fix_last_omega(fixed_omega)

    def site_classes(self, *values: Number) -> SiteClasses:
        weights, omega0, divergent = values
        return SiteClasses(weights, join(omega0, 1.0, divergent))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        p0, omega0 = conserved_starts(omega)
        low = min(omega, 0.6)
        yield (0.35, 0.1, 0.55), low, np.full(self._n_types, low / 10)
        for clade in range(self._n_types):
            omegas = np.where(np.arange(self._n_types) == clade, 2 + omega, omega0)
            yield with_last_weight(np.array([p0, 1 - p0, 0]), 0.15), omega0, omegas
            omegas = np.where(np.arange(self._n_types) == clade, 150.0, 0.7)
            yield with_last_weight(np.array([p0, 1 - p0, 0]), 0.01), omega0, omegas

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        weights, *shared, divergent = values
        for clade in range(self._n_types):
            for omega in (1e-6, 0.1, 0.5, 1.5, 5.0, 30.0):
                omegas = np.where(np.arange(self._n_types) == clade, omega, divergent)
                yield [(with_last_weight(weights, w), *shared, omegas) for w in PROBE_WEIGHTS]

    def stepping_stones(self) -> Iterator[Stone]:
        # The optima differ in which clade's branches carry the changes.
        yield Stone(RelaxedSelection(), lambda v: [self._same_in_all_clades(v)], n_places=3)

    def nulls(self) -> Iterator[Null]:
        if self._fixed_omega is None:
            yield Null(
                RelaxedSelection(),
                self._same_in_all_clades,
                (LINEAGE_VARIATION,),
                is_asymptotic=True,
            )

    def _same_in_all_clades(self, v: Values) -> Values:
        return {"omega1": 1.0, **v, "clade_omegas": np.full(self._n_types, v["omega2"])}

    def grid(self) -> Grid | None:
        if self._fixed_omega is not None:
            return None
        axes = self._shared_axes() | {f"w{2 + i}": midpoints(0, 3) for i in range(self._n_types)}

        def omegas(*ratios: np.ndarray) -> list[Sequence[Any]]:
            w0, w1 = (*ratios[: -self._n_types], 1.0)[:2]
            return [[w0] * self._n_types, [w1] * self._n_types, ratios[-self._n_types :]]

        return Grid({}, triangle(), axes, omegas, n_clades=self._n_types)

    def _shared_axes(self) -> dict[str, np.ndarray]:
        return {"w0": midpoints(0, 1)}


class CladeD(CladeC):
    """Model C with the omega of the second class estimated."""

    name = family = "CmD"
    _shared = (ratio("omega0", 1e-4, 1.0), ratio("omega1", 0.01, 1.5))

    def site_classes(self, *values: Number) -> SiteClasses:
        return SiteClasses(values[0], join(*values[1:]))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        for weights, omega0, divergent in super().starts(omega):
            yield weights, omega0, min(0.2 + 2 * omega, 1.0), divergent
        low = min(omega, 0.3)
        yield (0.45, 0.4, 0.15), low / 10, low, np.full(self._n_types, 4 * low)

    def nulls(self) -> Iterator[Null]:
        if self._fixed_omega is None:
            yield Null(CladeC(self._types), lambda v: {**v, "omega1": 1.0}, is_standard=False)

    def _shared_axes(self) -> dict[str, np.ndarray]:
        return {"w0": midpoints(0, 1), "w1": midpoints(0.01, 1.5)}
