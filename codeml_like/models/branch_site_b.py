"""Branch-site model B."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..engine.autodiff import Number, join
from ..engine.parameters import Values, proportions
from .base import (
    LINEAGE_VARIATION,
    PROBE_ANY_OMEGAS,
    Grid,
    Null,
    SiteClasses,
    Stone,
    ratio,
    with_last_weight,
)
from .branch import BranchSite, branch_site_weights
from .site import Discrete, last_class_probes, with_empty_class_neutral


class FreeBranchSite(BranchSite):
    """Model A with all three ratios free."""

    family = "B"
    citation = "Yang & Nielsen 2002, Mol. Biol. Evol. 19:908"
    parameters = (proportions(3), *(ratio(f"omega{k}", 1e-6) for k in range(3)))

    def __init__(self, fixed_omega: float | None = None) -> None:
        super().__init__(fixed_omega)
        self.name = "B"

    def site_classes(self, *values: Number) -> SiteClasses:
        return SiteClasses(branch_site_weights(values[0]), join(*values[1:]))

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        for weights, omega0, omega2 in super().starts(omega):
            yield weights, omega0, 3 * omega, omega2
        yield (0.45, 0.15, 0.4), omega / 3, 3 * omega, omega / 20

    def stepping_stones(self) -> Iterator[Stone]:
        def starts(v: Values) -> Iterator[Values]:
            for weight, omega2 in ((0.05, 10.0), (0.5, 0.01), (0.9, 1.0)):
                yield self._from_two_classes(v, weight, omega2)

        yield Stone(Discrete(2), starts, n_places=2)

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        return last_class_probes(values, PROBE_ANY_OMEGAS)

    def tidy(self, values: Values) -> Values:
        values = with_empty_class_neutral(self, values)
        weights, omega0, omega1, omega2 = self.own(values)
        if omega0 <= omega1:
            return values
        return {**values, **self.named([weights[[1, 0, 2]], omega1, omega0, omega2])}

    def nulls(self) -> Iterator[Null]:
        yield Null(Discrete(2), self._from_two_classes, (LINEAGE_VARIATION,))
        if self._fixed_omega is None or self._fixed_omega == 1:
            yield Null(
                BranchSite(self._fixed_omega), lambda v: {**v, "omega1": 1.0}, is_standard=False
            )

    def _from_two_classes(self, v: Values, weight: float = 0, omega2: float = 1) -> Values:
        weights = with_last_weight(np.append(v["proportions"], 0), weight)
        return self.named([weights, *v["omegas"], omega2])

    def grid(self) -> Grid | None:
        """Model A's, with omega1 held at its estimate where A holds it at 1."""
        grid = super().grid()
        return grid and grid._replace(
            held=("omega1",), omegas=lambda w0, w2, w1: [[w0, w0], [w1, w1], [w0, w2], [w1, w2]]
        )
