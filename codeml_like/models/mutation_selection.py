"""Mutation and selection with site-specific fitnesses (Halpern & Bruno 1998), and the way of
drawing those fitnesses that Jones et al. (2018) call MutSel-mmtDNA.

Fitnesses are scaled: F = 2 Ne f. They are given per amino acid, in the order of AMINO_ACIDS.
"""

from typing import NamedTuple

import numpy as np

from ..data.genetic_code import AMINO_ACIDS, GeneticCode
from ..engine.process import StateSpace
from .codon_matrix import Rates
from .fixation import fixation_ratio

_RELAXED, _STRINGENT = 2.0, 20.0  # the range of the standard deviation of a site's F
_SHAPE_SUM = 0.1  # of the beta distribution between them; so small that most sites are at an end
_OWN_FITNESS = 0.25


class Mutation(NamedTuple):
    code: GeneticCode
    space: StateSpace
    rates: Rates
    frequencies: np.ndarray  # of the sense codons, without selection


class Landscapes(NamedTuple):
    """A distribution of sites' fitnesses. The defaults are the published constants."""

    amino_acid_frequencies: np.ndarray  # (20,)
    shared_columns: np.ndarray  # (20, 20), how often two amino acids meet in a column
    stringent_share: float = 0.8
    strength: float = 1.0  # multiplies every fitness
    offsets: np.ndarray = np.zeros(len(AMINO_ACIDS))  # favour some amino acids at all sites

    def draw(self, code: GeneticCode, n_sites: int, random: np.random.Generator) -> np.ndarray:
        """(n_sites, 20)."""
        own = random.choice(len(AMINO_ACIDS), n_sites, p=self.amino_acid_frequencies)
        closest = np.maximum(self.shared_columns.max(axis=1, keepdims=True), 1)
        fitnesses = (self.shared_columns / closest)[own]
        fitnesses -= np.abs(random.standard_normal(fitnesses.shape))
        fitnesses[range(n_sites), own] = _OWN_FITNESS
        fitnesses += self.offsets

        # Gamma variates of such small shapes underflow, so their ratio is taken in logarithms.
        shapes = _SHAPE_SUM * np.array([[self.stringent_share], [1 - self.stringent_share]])
        logs = np.log1p(-random.random((2, n_sites))) / shapes
        logs += np.log(random.standard_gamma(shapes + 1, (2, n_sites)))
        beta = np.exp(logs[0] - np.logaddexp(*logs))
        spread = self.strength * (_RELAXED + (_STRINGENT - _RELAXED) * beta)
        by_codon = fitnesses[:, code.amino_acid_numbers]
        return fitnesses * (spread / by_codon.std(axis=1, ddof=1))[:, None]


def equilibrium(mutation: Mutation, fitnesses: np.ndarray) -> np.ndarray:
    """(n_sites, n_states)."""
    by_codon = fitnesses[:, mutation.code.amino_acid_numbers]
    by_codon = np.where(mutation.frequencies > 0, by_codon, -np.inf)
    weights = mutation.frequencies * np.exp(by_codon - by_codon.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def fixation(mutation: Mutation, fitnesses: np.ndarray) -> np.ndarray:
    """Each mutation's chance of fixation against a neutral one's, (n_sites, n_rates)."""
    amino_acids, space = mutation.code.amino_acid_numbers, mutation.space
    # Many mutations make the same replacement.
    replacement = amino_acids[space.sources] * len(AMINO_ACIDS) + amino_acids[space.targets]
    distinct = np.flatnonzero(np.bincount(replacement))
    old, new = np.divmod(distinct, len(AMINO_ACIDS))
    chances = fixation_ratio(fitnesses[:, new] - fitnesses[:, old])
    return chances.take(distinct.searchsorted(replacement), axis=1)


class SiteRates(NamedTuple):
    rates: np.ndarray  # (n_sites, n_rates)
    frequencies: np.ndarray  # (n_sites, n_states)
    omegas: np.ndarray  # (n_sites,), Jones et al., eq. 8
    fluxes: np.ndarray  # (n_sites,), substitutions per unit time


def mutation_selection(mutation: Mutation, fitnesses: np.ndarray, boost: float = 1) -> SiteRates:
    """`boost` multiplies every nonsynonymous rate."""
    synonymous, nonsynonymous = mutation.rates[:2]
    frequencies = equilibrium(mutation, fitnesses)
    fixed = boost * nonsynonymous * fixation(mutation, fitnesses)
    at_source = frequencies.take(mutation.space.sources, axis=1)
    flux = np.einsum("hr,hr->h", at_source, fixed)
    omegas = flux / np.maximum(at_source @ nonsynonymous, 1e-300)
    return SiteRates(synonymous + fixed, frequencies, omegas, flux + at_source @ synonymous)


def constant_omegas(mutation: Mutation, omegas: np.ndarray) -> SiteRates:
    """M3(k = n): the same omegas, but no preference for any amino acid."""
    rates = mutation.rates
    return SiteRates(rates.at(omegas), mutation.frequencies, omegas, rates.flux(omegas))
