"""The processes that alignments are simulated from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..data.alignment import Alignment, CodonAlignment
from ..data.codons import to_codons
from ..data.genetic_code import AMINO_ACIDS, BASES, GeneticCode
from ..data.tree import Tree
from ..engine.process import Classes, Process
from ..engine.simulation import evolve, simulate
from ..models import mutation_selection
from ..models.mutation_selection import Landscapes, Mutation, SiteRates

_SITES_AT_ONCE = 256
_MOST_SITES_KEPT = 10_000


class Draw(NamedTuple):
    states: np.ndarray  # (n_tips, n_sites)
    truth: dict[str, np.ndarray]  # named columns, one row per site


class ModelGenerator(NamedTuple):
    """One of the fitted models, at given values."""

    tree: Tree
    process: Process
    class_names: tuple[str, ...]

    def draw(self, n_sites: int, random: np.random.Generator) -> Draw:
        states, classes = simulate(self.tree, self.process, n_sites, random)
        return Draw(states, {"class": np.array(self.class_names)[classes]})


class FitnessGenerator(NamedTuple):
    """Sites with their own fitnesses, drawn afresh for each alignment or given in a table."""

    tree: Tree
    lengths: np.ndarray  # substitutions per codon, averaged over the sites
    mutation: Mutation
    fitnesses: Landscapes | np.ndarray
    constant_omegas: bool = False  # keep only each site's omega, as in M3(k = n)
    # The authors' program of 2019 doubles nonsynonymous rates, and scales by the median site.
    as_in_2019: bool = False

    def draw(self, n_sites: int, random: np.random.Generator) -> Draw:
        if isinstance(self.fitnesses, Landscapes):
            fitnesses = self.fitnesses.draw(self.mutation.code, n_sites, random)
        else:
            fitnesses = np.resize(self.fitnesses, (n_sites, len(AMINO_ACIDS)))
        # The rates of a long alignment would not fit in memory, and are worked out twice.
        kept = list(self._rates(fitnesses)) if n_sites <= _MOST_SITES_KEPT else []
        omegas, fluxes = np.hstack([part[2:] for part in kept or self._rates(fitnesses)])
        scale = max(np.median(fluxes) if self.as_in_2019 else fluxes.mean(), 1e-300)
        states = []
        for part in kept or self._rates(fitnesses):
            sites, branches = np.arange(len(part.rates)), np.arange(self.tree.n_branches)
            matrices, clocks = np.broadcast_arrays(sites[:, None], branches)
            times = self.lengths / scale
            classes = Classes(
                self.mutation.space, matrices, clocks, part.rates, times, part.frequencies
            )
            states.append(evolve(self.tree, classes, sites, random))
        truth = {"omega": omegas, "rate": fluxes / scale}
        if not self.constant_omegas:
            truth |= dict(zip(AMINO_ACIDS, fitnesses.T, strict=True))
        return Draw(np.hstack(states), truth)

    def _rates(self, fitnesses: np.ndarray) -> Iterator[SiteRates]:
        for first in range(0, len(fitnesses), _SITES_AT_ONCE):
            some = fitnesses[first : first + _SITES_AT_ONCE]
            part = mutation_selection.mutation_selection(self.mutation, some, 1 + self.as_in_2019)
            if self.constant_omegas:
                part = mutation_selection.constant_omegas(self.mutation, part.omegas)
            yield part


Generator = ModelGenerator | FitnessGenerator


def with_gaps(states: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """-1 where the real alignment is `missing` a codon. Its gaps repeat over longer draws."""
    columns = np.arange(states.shape[1]) % missing.shape[1]
    return np.where(missing[:, columns], np.int8(-1), states.astype(np.int8))


def spelt(code: GeneticCode, states: np.ndarray) -> np.ndarray:
    """ASCII, three columns per site, with gaps for -1."""
    letters = np.frombuffer(BASES.encode(), dtype=np.uint8)[code.bases]
    letters = np.vstack([letters, np.full((1, 3), ord("-"), dtype=np.uint8)])
    return letters[states].reshape(len(states), -1)


def as_alignment(like: CodonAlignment, states: np.ndarray) -> CodonAlignment:
    alignment = Alignment(like.source, like.names, spelt(like.code, states))
    return to_codons(alignment, like.code, False, lambda _: None)
