"""Any codon model with double and triple changes added."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..data.tree import Tree
from ..engine.autodiff import Number
from ..engine.parameters import Values
from .base import MULTIPLE_HITS, CodonModel, Grid, Null, SiteClasses, Stone, Switching

SUFFIX = "wDT"


def name_with_suffix(name: str) -> str:
    stem, bracket, counts = name.partition("(")
    return stem + SUFFIX + bracket + counts


class WithMultipleHits(CodonModel):
    """The selection is that of `single`; the rate matrix gains alpha and beta."""

    has_multiple_hits = True

    def __init__(self, single: CodonModel) -> None:
        self.single = single
        self.name = name_with_suffix(single.name)
        self.same_as = name_with_suffix(single.same_as or single.name)
        self.family = single.family
        self.citation = f"{single.citation}; double and triple changes as in Jones et al. 2018"
        self.parameters = single.parameters
        self.layout = single.layout
        self.selected_classes = single.selected_classes
        self.has_switching = single.has_switching
        self.has_speeds = single.has_speeds
        self.has_branch_omegas = single.has_branch_omegas
        self.is_blended = single.is_blended

    def site_classes(self, *values: Number) -> SiteClasses:
        return self.single.site_classes(*values)

    def switching(self, *values: Number) -> Switching:
        return self.single.switching(*values)

    def branch_types(self, tree: Tree) -> np.ndarray:
        return self.single.branch_types(tree)

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        return self.single.probes(*values)

    def leaps(self, *values: Number) -> Iterator[Sequence[Any]]:
        return self.single.leaps(*values)

    def grid(self) -> Grid | None:
        return self.single.grid()

    def tidy(self, values: Values) -> Values:
        return self.single.tidy(values)

    def stepping_stones(self) -> Iterator[Stone]:
        yield Stone(
            self.single, lambda v: [{**v, "alpha": 0.03, "beta": 0.003}], exact=True, n_places=3
        )

    def nulls(self) -> Iterator[Null]:
        yield Null(self.single, lambda v: {**v, "alpha": 0.0, "beta": 0.0}, (MULTIPLE_HITS,))
        for null in self.single.nulls():
            yield null._replace(model=WithMultipleHits(null.model))
