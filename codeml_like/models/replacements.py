"""Omega as a function of the two amino acids of a change (Yang, Nielsen & Hasegawa 1998)."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..data.errors import InputError
from ..data.genetic_code import AMINO_ACIDS, GeneticCode
from ..data.tree import Tree
from ..engine.autodiff import Number, exp, minimum
from ..engine.parameters import Parameter, Values
from ..engine.process import StateSpace
from .base import MAX_OMEGA, CodonModel, Null, SiteClasses, ratio

_MIDPOINT = 4.0


class Replacements(NamedTuple):
    """What aaDist asks for."""

    form: str  # geometric, linear or classes
    source: str
    # (20, 20): distances up to 1, or class numbers. None gives every pair a class of its own.
    table: np.ndarray | None


def pair_classes(replacements: Replacements, code: GeneticCode, space: StateSpace) -> np.ndarray:
    """(20, 20), with -1 for the pairs that no change joins."""
    is_joined = np.zeros((len(AMINO_ACIDS),) * 2, dtype=bool)
    is_joined[code.amino_acid_numbers[space.sources], code.amino_acid_numbers[space.targets]] = True
    np.fill_diagonal(is_joined, False)
    table = replacements.table
    if table is None:
        below = np.tril(is_joined)
        table = below * (below.cumsum().reshape(below.shape) - 1)
        table = table + table.T
    classes = np.where(is_joined, table, -1)
    for number in range(table.max() + 1):
        if number not in classes:
            raise InputError(
                f"{replacements.source}: class {number} has no pair of amino acids that are one "
                f"change apart in the {code.name} code, so it has no omega. Remove the class."
            )
    return classes


class ByReplacement(CodonModel):
    """M0, with or without gamma rates, or the branch model, with an omega for every change.

    The omegas of its `site_classes` are placeholders for the means of `rate_omegas`, which depend
    on the rest of the matrix.
    """

    citation = "Yang, Nielsen & Hasegawa 1998, Mol. Biol. Evol. 15:1600"

    def __init__(
        self,
        plain: CodonModel,
        replacements: Replacements,
        code: GeneticCode,
        space: StateSpace,
        flow: np.ndarray,
    ) -> None:
        """`flow` is roughly that of each nonsynonymous change without selection, (n_rates,)."""
        self._plain, self.replacements = plain, replacements
        self._wrap = partial(
            ByReplacement, replacements=replacements, code=code, space=space, flow=flow
        )
        self.name, self.family, self.same_as = plain.name, plain.family, plain.same_as
        self.layout, self.has_speeds = plain.layout, plain.has_speeds
        self._n_types = n_types = plain.layout.shape[1]
        pairs = code.amino_acid_numbers[space.sources], code.amino_acid_numbers[space.targets]
        omega, *rest = plain.parameters
        own: tuple[Parameter, ...]
        if replacements.form == "classes":
            self.classes = pair_classes(replacements, code, space)
            n_classes = self.classes.max() + 1
            by_rate = np.maximum(self.classes[pairs], 0)
            self._places = by_rate + n_classes * np.arange(n_types)[:, None]
            # A class's changes are about Poisson, with a mean in proportion to its omega.
            exposures = np.tile(np.bincount(by_rate, flow, n_classes), n_types) / n_types
            events = _MIDPOINT * exposures / (0.4 * flow.sum() + 1e-30)
            own = (
                Parameter(
                    "class_omegas", 1e-4, MAX_OMEGA, len(events), _MIDPOINT, per_change=events
                ),
            )
            lowest, highest = np.ravel(omega.lower)[-1], np.ravel(omega.upper)[-1]
            if lowest == highest:
                own = (own[0].with_last_fixed(lowest),)
        else:
            self._distances = np.asarray(replacements.table)[pairs]
            is_linear = replacements.form == "linear"
            slope = Parameter("b", 1e-4, MAX_OMEGA, midpoint=_MIDPOINT, per_change=0.3)
            if is_linear:
                slope = Parameter("b", 1e-4, 1.0, per_change=0.1)
            own = (slope, ratio("a", 1e-4))
        self._own = own
        self.parameters = (*own, *rest)

    def rate_omegas(self, values: Values) -> Number:
        """(n_branch_types, n_rates)."""
        if self.replacements.form == "classes":
            return values["class_omegas"][self._places]
        decay = values["b"] * self._distances
        shape = 1 - decay if self.replacements.form == "linear" else 1 / exp(minimum(decay, 300))
        return (values["a"] * shape).reshape(1, -1)

    def site_classes(self, *values: Number) -> SiteClasses:
        ones = 1.0 if self._plain.parameters[0].size is None else np.ones(self._n_types)
        return self._plain.site_classes(ones, *values[len(self._own) :])

    def branch_types(self, tree: Tree) -> np.ndarray:
        return self._plain.branch_types(tree)

    def start(self, omega: float) -> Values:
        """Of the parameters that stand in for omega."""
        if self.replacements.form == "classes":
            return {"class_omegas": np.full(self._own[0].n_elements, omega)}
        return {"b": 0.6, "a": 1.3 * omega}

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        for first, *rest in self._plain.starts(omega):
            yield (*self.start(float(np.mean(first))).values(), *rest)

    def nulls(self) -> Iterator[Null]:
        for null in self._plain.nulls():
            yield null._replace(model=self._wrap(null.model), embed=partial(self._embedded, null))

    def _embedded(self, null: Null, values: Values) -> Values:
        embedded = {**values, **null.embed({**values, "omega": 1.0})}
        if self.replacements.form == "classes":
            embedded["class_omegas"] = np.resize(values["class_omegas"], self._own[0].n_elements)
        return {p.name: embedded[p.name] for p in self.parameters}
