"""Codon frequencies that have parameters: estFreq, and FMutSel (Yang & Nielsen 2008)."""

from typing import NamedTuple

import numpy as np

from ..data.genetic_code import GeneticCode
from ..engine.autodiff import Number, exp, join, log, maximum, weighted_rows
from ..engine.parameters import Parameter, Values
from ..engine.process import StateSpace
from .fixation import fixation_ratio
from .frequencies import MUTATION_SELECTION, Observed

_RAREST = 1e-14  # about codeml's bound, which is exp(-29) times the last frequency
_RATIO_OF_BASE = np.array([[0, 1, 2, -1], [3, 4, 5, -1], [6, 7, 8, -1]])  # T, C and A over G
_PSEUDOCOUNT = 0.3  # in starts only: a frequency is slow to leave 0


class Equilibrium(NamedTuple):
    frequencies: Number  # (n_states,)
    arrivals: Number  # (n_rates,), the factor that each rate takes from them
    fitnesses: Number = None  # (n_states,), scaled, up to a constant


class FittedFrequencies:
    """A codon's frequency is a product over its bases, within a group that has a frequency.

    The groups are the codons (Fcodon, FMutSel), the amino acids (FMutSel0) or all codons as one.
    Their frequencies are the parameters, and not the fitnesses that codeml prints: the data tell
    frequencies apart from each other and from the mutation bias, which makes them easy to fit.
    """

    def __init__(
        self,
        model: str,
        is_estimated: bool,
        observed: Observed,
        code: GeneticCode,
        space: StateSpace,
        n_sites: int,
    ) -> None:
        self._space, self._observed, self._n_sites = space, observed, n_sites
        self.has_selection = model in MUTATION_SELECTION
        self._is_by_base = self.has_selection or model.endswith("MG")
        self._n_tables = 0 if model == "Fcodon" else 3 if "F3x4" in model else 1

        # Which cell of the tables of base frequencies each base of each codon takes.
        cells = code.bases + 4 * np.arange(3) * (self._n_tables == 3)
        takes = np.equal.outer(np.arange(4 * self._n_tables), cells) * 1.0
        self._in_codon = takes.sum(axis=2)
        is_kept = code.bases[space.sources] == code.bases[space.targets]
        self._kept = (takes[:, space.targets] * is_kept).sum(axis=2)

        name, self._groups = "", np.zeros(code.n_states, np.intp)
        if model == "FMutSel0":
            name = "amino_acid_frequencies"
            self._groups = np.unique(code.amino_acid_numbers, return_inverse=True)[1]
        elif model in ("Fcodon", "FMutSel"):
            name, self._groups = "codon_frequencies", np.arange(code.n_states)
        self._members = np.equal.outer(self._groups, np.arange(self._groups.max() + 1)) * 1.0
        self._counted = observed.codons @ self._members

        self._ratios = self._shares = None
        if self._n_tables:
            self._ratios = Parameter(
                "mutation_ratios" if self.has_selection else "base_ratios",
                1e-4,
                999.0,
                3 * self._n_tables,
                midpoint=3.0,
                is_shape=True,
                per_change=1.0,
                per_site=0 if model == "FMutSel" else 1,
            )
        if name and is_estimated:
            size = len(self._counted)
            self._shares = Parameter(
                name, _RAREST, 1.0, size, per_change=1.0, per_site=1.0, logs_over=self._mass
            )
        self.parameters = tuple(p for p in (self._ratios, self._shares) if p)

    def start(self) -> Values:
        values, extra = {}, _PSEUDOCOUNT / self._n_sites
        if self._ratios:
            table = self._observed.by_position
            if self._n_tables == 1:
                # The third position is the nearest to what mutation alone would give.
                table = table[2:] if self.has_selection else self._observed.bases[None]
            values[self._ratios.name] = ((table[:, :3] + extra) / (table[:, 3:] + extra)).ravel()
        if self._shares:
            values[self._shares.name] = (self._counted + extra / 10) / (1 + extra)
        return values

    def tidy(self, values: Values) -> Values:
        """With frequencies that sum to 1. A climb leaves their scale free."""
        if not self._shares:
            return values
        shares = values[self._shares.name]
        return values | {self._shares.name: np.maximum(shares / shares.sum(), _RAREST)}

    def base_frequencies(self, values: Values) -> Number:
        """(0, 1 or 3 positions, 4)."""
        if not self._ratios:
            return np.zeros((0, 4))
        table = join(values[self._ratios.name], 1.0)[_RATIO_OF_BASE[: self._n_tables]]
        return table / weighted_rows(table, np.ones(4)).reshape(-1, 1)

    def at(self, values: Values) -> Equilibrium:
        sources, targets = self._space.sources, self._space.targets
        shares = self._counted
        if self._shares:
            shares = values[self._shares.name]
            shares = shares / (shares @ np.ones(len(self._counted)))
        if not self._ratios:
            return Equilibrium(shares, shares[targets])
        logs = log(self.base_frequencies(values).reshape(-1))
        log_products = logs @ self._in_codon
        products = exp(log_products)
        frequencies = products * (shares / (products @ self._members))[self._groups]
        arrivals = frequencies[targets]
        if not self._is_by_base:
            return Equilibrium(frequencies, arrivals)
        if not self.has_selection:
            return Equilibrium(frequencies, arrivals / exp(logs @ self._kept))
        # As in codeml, a floor keeps the fitness of an absent codon finite.
        fitnesses = log(maximum(frequencies, min(1e-6, 1 / self._n_sites))) - log_products
        reached = fitnesses[targets]
        chances = fixation_ratio(reached - fitnesses[sources])
        arrivals = arrivals * chances / exp(logs @ self._kept + reached)
        return Equilibrium(frequencies, arrivals, fitnesses)

    def _mass(self, values: Values) -> np.ndarray:
        """The groups' frequencies without selection, to any scale."""
        logs = np.log(self.base_frequencies(values).ravel())
        return np.exp(logs @ self._in_codon) @ self._members
