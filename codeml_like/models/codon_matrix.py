"""The codon rate matrix of Goldman & Yang (1994) and Muse & Gaut (1994), as a function of omega."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.genetic_code import genetic_code
from ..engine.autodiff import Number, join
from ..engine.parameters import Parameter, Values
from ..engine.process import StateSpace
from .frequencies import equilibrium, observed_frequencies

KAPPA = Parameter("kappa", 1e-4, 999.0, midpoint=2.0)
EXCHANGEABILITIES = Parameter("exchangeabilities", 1e-4, 999.0, size=5, midpoint=2.0)

# The pairs TC, TA, TG, CA, CG and AG. The last has rate 1; the first and last are transitions.
_PAIR = np.array([[-1, 0, 1, 2], [0, -1, 3, 4], [1, 3, -1, 5], [2, 4, 5, -1]])


class MatrixOptions(NamedTuple):
    frequencies: str = "F3x4"
    general: bool = False  # five exchangeabilities in place of kappa
    fixed_kappa: float | None = None


class Rates(NamedTuple):
    """Q(omega) = synonymous + omega nonsynonymous, and the flow through each at equilibrium."""

    synonymous: Number  # (n_rates,)
    nonsynonymous: Number
    synonymous_flux: Number
    nonsynonymous_flux: Number

    def flux(self, omega: Number) -> Number:
        return self.synonymous_flux + omega * self.nonsynonymous_flux


@cache
def single_changes(code_number: int) -> StateSpace:
    bases = genetic_code(code_number).bases
    sources, targets = np.nonzero((bases[:, None] != bases).sum(axis=2) == 1)
    return StateSpace(np.arange(len(bases)), sources, targets)


class CodonMatrix:
    """All of the rate matrix but omega, with frequencies from some rows of `alignment.codons`."""

    def __init__(
        self, options: MatrixOptions, alignment: CodonAlignment, codons: np.ndarray
    ) -> None:
        code = alignment.code
        observed = observed_frequencies(alignment, codons)
        self.frequencies = equilibrium(options.frequencies, observed, code.bases)
        self.space = single_changes(code.number)
        sources, targets = self.space.sources, self.space.targets
        old, new = code.bases[sources], code.bases[targets]
        changed = old != new

        arrivals = self.frequencies[targets]
        if options.frequencies.endswith("MG"):
            table = observed.by_position
            if options.frequencies == "F1x4MG":
                table = np.tile(table.mean(axis=0), (3, 1))
            kept = np.where(changed, 1.0, table[range(3), new]).prod(axis=1)
            arrivals = arrivals / np.where(kept > 0, kept, np.inf)

        pair = _PAIR[old[changed], new[changed]]
        self.parameter = EXCHANGEABILITIES if options.general else KAPPA
        if options.fixed_kappa is not None:
            self.parameter = KAPPA.fixed_at(options.fixed_kappa)
        kind = pair if options.general else np.where(pair % 5 == 0, 0, 1)
        by_kind = np.equal.outer(np.arange(self.parameter.n_elements + 1), kind) * arrivals
        is_synonymous = code.amino_acids[sources] == code.amino_acids[targets]
        parts = (by_kind * is_synonymous, by_kind * ~is_synonymous)
        # The floor keeps the scale defined when the frequencies leave no change possible.
        self._by_kind = Rates(*parts, *(part @ self.frequencies[sources] + 1e-30 for part in parts))

    def start(self, kappa: float) -> Values:
        if self.parameter.size is None:
            return {self.parameter.name: kappa}
        return {self.parameter.name: np.array([1.0, *[1 / kappa] * 4])}

    def rates(self, values: Values) -> Rates:
        exchange = join(values[self.parameter.name], 1.0)
        return Rates(*(exchange @ part for part in self._by_kind))
