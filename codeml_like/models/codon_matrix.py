"""The codon rate matrix of Goldman & Yang (1994) and Muse & Gaut (1994), as a function of omega.

Double and triple changes follow Jones et al. (2018), eq. 9.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.genetic_code import genetic_code
from ..engine.autodiff import Number, join, weighted_rows
from ..engine.parameters import Parameter, Values
from ..engine.process import StateSpace
from .frequencies import MUTATION_SELECTION, counted_frequencies
lazy from . import fitted_frequencies
lazy from .base import CodonModel
lazy from .fitted_frequencies import FittedFrequencies
lazy from .replacements import ByReplacement, Replacements

KAPPA = Parameter("kappa", 1e-4, 999.0, midpoint=2.0)
EXCHANGEABILITIES = Parameter("exchangeabilities", 1e-4, 999.0, size=5, midpoint=2.0)
HIT_RATES = tuple(Parameter(name, 0.0, 99.0, midpoint=2.0) for name in ("alpha", "beta"))

_LEAST_FLUX = 1e-30  # keeps the scale defined when the frequencies leave no change possible

# The pairs TC, TA, TG, CA, CG and AG. The last has rate 1, like an unchanged base.
_PAIR = np.array([[5, 0, 1, 2], [0, 5, 3, 4], [1, 3, 5, 5], [2, 4, 5, 5]])
_IS_NOT_TRANSITION = np.array([[1, 0, 1, 1], [0, 1, 1, 1], [1, 1, 1, 0], [1, 1, 0, 1]])


class MatrixOptions(NamedTuple):
    frequencies: str = "F3x4"
    general: bool = False  # five exchangeabilities in place of kappa
    fixed_kappa: float | None = None
    estimates_frequencies: bool = False
    replacements: "Replacements | None" = None  # omega by the amino acids of a change

    @property
    def has_frequency_parameters(self) -> bool:
        return self.estimates_frequencies or self.frequencies in MUTATION_SELECTION

    @property
    def for_mutation(self) -> MatrixOptions:
        """Where sites' fitnesses make the codon frequencies, mutation sees only the bases."""
        return MatrixOptions("F3x4MG", self.general, self.fixed_kappa)


class Rates(NamedTuple):
    """Q(omega) = synonymous + omega nonsynonymous, and each part's nucleotide changes per unit
    time at equilibrium.
    """

    synonymous: Number  # (n_rates,)
    nonsynonymous: Number
    synonymous_flux: Number
    nonsynonymous_flux: Number
    frequencies: Number = None  # (n_states,)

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
    """All of the rate matrix but omega, with frequencies from some rows of `alignment.codons`.

    `frequencies` are the counted ones. Where they have parameters, `rates` gives those in force.
    """

    def __init__(
        self,
        options: MatrixOptions,
        alignment: CodonAlignment,
        codons: np.ndarray,
        multiple_hits: bool = False,
    ) -> None:
        self._origin = (options, alignment, codons)
        self.options = options
        self.code = code = alignment.code
        observed, self.frequencies = counted_frequencies(options.frequencies, alignment, codons)
        self._shape = (code.number, 3 if multiple_hits else 1)
        self.space = _changes(*self._shape)
        sources, targets = self.space.sources, self.space.targets
        old, new = code.bases[sources], code.bases[targets]
        self.n_hits = (old != new).sum(axis=1)

        arrivals = self.frequencies[targets]
        self.fitted: FittedFrequencies | None = None
        if options.has_frequency_parameters:
            name, is_estimated = options.frequencies, options.estimates_frequencies
            self.fitted = fitted_frequencies.FittedFrequencies(
                name, is_estimated, observed, code, self.space, codons.shape[1]
            )
            arrivals = np.ones(len(targets))
        elif options.frequencies.endswith("MG"):
            table = observed.by_position
            if options.frequencies == "F1x4MG":
                table = np.tile(table.mean(axis=0), (3, 1))
            kept = np.where(old != new, 1.0, table[range(3), new]).prod(axis=1)
            arrivals = arrivals / np.where(kept > 0, kept, np.inf)

        exchange = EXCHANGEABILITIES if options.general else KAPPA
        if options.fixed_kappa is not None:
            exchange = KAPPA.fixed_at(options.fixed_kappa)
        self.hit_rates = HIT_RATES if multiple_hits else ()
        own = self.fitted.parameters if self.fitted else ()
        self.parameters = (exchange, *own, *self.hit_rates)

        # A rate has four factors from (exchange..., 1, alpha, beta): one for each position, and
        # one for the number of hits. Rates with the same factors are of one kind.
        by_position = np.sort((_PAIR if options.general else _IS_NOT_TRANSITION)[old, new], axis=1)
        factors = np.column_stack([by_position, exchange.n_elements + self.n_hits - 1])
        keys = factors @ [512, 64, 8, 1]
        kinds = np.flatnonzero(np.bincount(keys))
        self._kind_of_rate = kinds.searchsorted(keys)
        self._factors = kinds // np.array([[512], [64], [8], [1]]) % 8
        # A codon that never occurs has no exits, which would only make the matrix stiff.
        occurs = self.frequencies > 0
        if self.fitted:
            occurs = self.fitted.at(self.fitted.start()).frequencies > 0
        by_kind = np.equal.outer(kinds, keys) * (arrivals * occurs[sources])
        is_synonymous = code.amino_acids[sources] == code.amino_acids[targets]
        parts = (by_kind * is_synonymous, by_kind * ~is_synonymous)
        flow = self.frequencies[sources] * self.n_hits
        self._by_kind = (*parts, *(part @ flow + _LEAST_FLUX for part in parts))

    @cached_property
    def with_multiple_hits(self) -> CodonMatrix:
        return CodonMatrix(*self._origin, multiple_hits=True)

    @property
    def switching_space(self) -> StateSpace:
        return _changes_and_switches(*self._shape)

    def start(self, kappa: float) -> Values:
        own = self.fitted.start() if self.fitted else {}
        if self.parameters[0].size is None:
            return {KAPPA.name: kappa, **own}
        return {EXCHANGEABILITIES.name: np.array([1.0, *[1 / kappa] * 4]), **own}

    def by_replacement(self, model: CodonModel) -> ByReplacement | None:
        """The form that `model` takes under aaDist, if that is set."""
        if self.options.replacements is None:
            return None
        if isinstance(model, ByReplacement):
            return model
        rates = self.rates(self.start(kappa=2.5))
        flow = rates.frequencies[self.space.sources] * rates.nonsynonymous
        return ByReplacement(model, self.options.replacements, self.code, self.space, flow)

    def rates(self, values: Values) -> Rates:
        coefficients = self._coefficients(values)
        if not self.fitted:
            parts = [coefficients @ part for part in self._by_kind]
            return Rates._make([*parts, self.frequencies])
        frequencies, arrivals, _ = self.fitted.at(values)
        parts = [coefficients @ part * arrivals for part in self._by_kind[:2]]
        flow = frequencies[self.space.sources] * self.n_hits
        return Rates._make([*parts, *(part @ flow + _LEAST_FLUX for part in parts), frequencies])

    def with_rate_omegas(self, rates: Rates, omegas: Number) -> tuple[Rates, Number]:
        """From an omega for each branch type and rate: each type's dN/dS, and rates with a
        nonsynonymous part for each type, to be multiplied by that dN/dS as ever.
        """
        selected = rates.nonsynonymous * omegas
        flow = rates.frequencies[self.space.sources] * self.n_hits
        means = (weighted_rows(selected, flow) + _LEAST_FLUX) / rates.nonsynonymous_flux
        return rates._replace(nonsynonymous=selected / means.reshape(-1, 1)), means

    def exchanges(self, values: Values) -> np.ndarray:
        """(n_rates,), each rate without its frequencies and omega."""
        return self._coefficients(values)[self._kind_of_rate]

    def _coefficients(self, values: Values) -> Number:
        exchange, *hit_rates = (values[p.name] for p in (self.parameters[0], *self.hit_rates))
        numbers = join(exchange, 1.0, *hit_rates)
        if not hit_rates:
            return numbers
        first, second, third, hits = (numbers[factor] for factor in self._factors)
        return first * second * third * hits
