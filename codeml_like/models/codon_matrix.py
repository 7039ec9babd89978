"""The codon rate matrix of Goldman & Yang (1994) and Muse & Gaut (1994), as a function of omega.

Double and triple changes follow Jones et al. (2018), eq. 9.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.genetic_code import genetic_code
from ..engine.autodiff import Number, join
from ..engine.parameters import Parameter, Values
from ..engine.process import StateSpace
from .frequencies import equilibrium, observed_frequencies, stop_corrected

KAPPA = Parameter("kappa", 1e-4, 999.0, midpoint=2.0)
EXCHANGEABILITIES = Parameter("exchangeabilities", 1e-4, 999.0, size=5, midpoint=2.0)
HIT_RATES = tuple(Parameter(name, 0.0, 99.0, midpoint=2.0) for name in ("alpha", "beta"))

# The pairs TC, TA, TG, CA, CG and AG. The last has rate 1, like an unchanged base.
_PAIR = np.array([[5, 0, 1, 2], [0, 5, 3, 4], [1, 3, 5, 5], [2, 4, 5, 5]])
_IS_NOT_TRANSITION = np.array([[1, 0, 1, 1], [0, 1, 1, 1], [1, 1, 1, 0], [1, 1, 0, 1]])


class MatrixOptions(NamedTuple):
    frequencies: str = "F3x4"
    general: bool = False  # five exchangeabilities in place of kappa
    fixed_kappa: float | None = None


class Rates(NamedTuple):
    """Q(omega) = synonymous + omega nonsynonymous, and each part's nucleotide changes per unit
    time at equilibrium.
    """

    synonymous: Number  # (n_rates,)
    nonsynonymous: Number
    synonymous_flux: Number
    nonsynonymous_flux: Number

    def at(self, omegas: Number, speeds: Number = None) -> Number:
        """(n_omegas, n_rates)."""
        if speeds is None:
            return self.synonymous + omegas.reshape(-1, 1) * self.nonsynonymous
        changes = (speeds * omegas).reshape(-1, 1) * self.nonsynonymous
        return speeds.reshape(-1, 1) * self.synonymous + changes

    def flux(self, omega: Number) -> Number:
        return self.synonymous_flux + omega * self.nonsynonymous_flux


@cache
def _changes(code_number: int, most_hits: int) -> StateSpace:
    bases = genetic_code(code_number).bases
    n_hits = (bases[:, None] != bases).sum(axis=2)
    return StateSpace(np.arange(len(bases)), *np.nonzero((n_hits > 0) & (n_hits <= most_hits)))


@cache
def _changes_and_switches(code_number: int, most_hits: int) -> StateSpace:
    """Each codon in two regimes. The rates: changes in each regime, then switches from each."""
    shown, sources, targets = _changes(code_number, most_hits)
    n = len(shown)
    return StateSpace(
        np.tile(shown, 2),
        np.concatenate([sources, sources + n, shown, shown + n]),
        np.concatenate([targets, targets + n, shown + n, shown]),
    )


class CodonMatrix:
    """All of the rate matrix but omega, with frequencies from some rows of `alignment.codons`."""

    def __init__(
        self,
        options: MatrixOptions,
        alignment: CodonAlignment,
        codons: np.ndarray,
        multiple_hits: bool = False,
    ) -> None:
        self._origin = (options, alignment, codons)
        code = alignment.code
        observed = observed_frequencies(alignment, codons)
        if options.frequencies.startswith("CF3x4"):
            observed = stop_corrected(observed, code.bases)
        self.frequencies = equilibrium(options.frequencies, observed, code.bases)
        self._shape = (code.number, 3 if multiple_hits else 1)
        self.space = _changes(*self._shape)
        sources, targets = self.space.sources, self.space.targets
        old, new = code.bases[sources], code.bases[targets]
        self.n_hits = (old != new).sum(axis=1)

        arrivals = self.frequencies[targets]
        if options.frequencies.endswith("MG"):
            table = observed.by_position
            if options.frequencies == "F1x4MG":
                table = np.tile(table.mean(axis=0), (3, 1))
            kept = np.where(old != new, 1.0, table[range(3), new]).prod(axis=1)
            arrivals = arrivals / np.where(kept > 0, kept, np.inf)

        exchange = EXCHANGEABILITIES if options.general else KAPPA
        if options.fixed_kappa is not None:
            exchange = KAPPA.fixed_at(options.fixed_kappa)
        self.parameters = (exchange, *(HIT_RATES if multiple_hits else ()))

        # A rate has four factors from (exchange..., 1, alpha, beta): one for each position, and
        # one for the number of hits. Rates with the same factors are of one kind.
        by_position = np.sort((_PAIR if options.general else _IS_NOT_TRANSITION)[old, new], axis=1)
        factors = np.column_stack([by_position, exchange.n_elements + self.n_hits - 1])
        keys = factors @ [512, 64, 8, 1]
        kinds = np.flatnonzero(np.bincount(keys))
        self._factors = kinds // np.array([[512], [64], [8], [1]]) % 8
        # A codon that never occurs has no exits, which would only make the matrix stiff.
        by_kind = np.equal.outer(kinds, keys) * (arrivals * (self.frequencies[sources] > 0))
        is_synonymous = code.amino_acids[sources] == code.amino_acids[targets]
        parts = (by_kind * is_synonymous, by_kind * ~is_synonymous)
        flow = self.frequencies[sources] * self.n_hits
        # The floor keeps the scale defined when the frequencies leave no change possible.
        self._by_kind = Rates(*parts, *(part @ flow + 1e-30 for part in parts))

    @cached_property
    def with_multiple_hits(self) -> "CodonMatrix":
        return CodonMatrix(*self._origin, multiple_hits=True)

    @property
    def switching_space(self) -> StateSpace:
        return _changes_and_switches(*self._shape)

    def start(self, kappa: float) -> Values:
        if self.parameters[0].size is None:
            return {KAPPA.name: kappa}
        return {EXCHANGEABILITIES.name: np.array([1.0, *[1 / kappa] * 4])}

    def rates(self, values: Values) -> Rates:
        exchange, *hit_rates = (values[parameter.name] for parameter in self.parameters)
        numbers = join(exchange, 1.0, *hit_rates)
        coefficients = numbers
        if hit_rates:
            first, second, third, hits = (numbers[factor] for factor in self._factors)
            coefficients = first * second * third * hits
        return Rates(*(coefficients @ part for part in self._by_kind))
