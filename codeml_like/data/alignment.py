"""Aligned sequences, as read and as codons."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from .genetic_code import GeneticCode


class Alignment(NamedTuple):
    """Sequences of equal length."""

    source: str  # the file, as the user named it
    names: tuple[str, ...]
    characters: np.ndarray  # (n_sequences, n_columns) uint8: upper-case IUPAC letters, - and ?
    partitions: np.ndarray | None = None  # (n_sites,), counted from 0, under PAML's option G
    is_coding: bool = False  # option GC: as nucleotides, each codon position is a partition


class CodonAlignment(NamedTuple):
    """The sites that are analysed, after stop codons are masked and any cleaning."""

    source: str
    names: tuple[str, ...]
    code: GeneticCode
    spellings: tuple[str, ...]  # the distinct triplets in `codons`, in ASCII order
    codons: np.ndarray  # (n_sequences, n_sites) uint16, indices into `spellings`
    states: np.ndarray  # (n_spellings,), the state of a triplet of plain bases, else -1
    compatible: np.ndarray  # (n_spellings, n_states) bool, the sense codons a triplet may be
    base_sets: np.ndarray  # (n_spellings, 3, 4) bool, the bases each position may be
    columns: np.ndarray  # (n_sites,), each site's codon column in the user's file, from 0
    before_cleaning: np.ndarray | None  # characters, stops masked, if cleaning removed columns
    partitions: np.ndarray  # (n_sites,), counted from 0

    @property
    def n_sites(self) -> int:
        return int(self.codons.shape[1])

    @property
    def n_partitions(self) -> int:
        return int(self.partitions.max()) + 1

    def genes(self) -> list[CodonAlignment]:
        """Each partition alone."""
        return [self._at(np.flatnonzero(self.partitions == n)) for n in range(self.n_partitions)]

    def _at(self, sites: np.ndarray) -> CodonAlignment:
        is_used = np.bincount(self.codons[:, sites].ravel(), minlength=len(self.spellings)) > 0
        return self._replace(
            spellings=tuple(compress(self.spellings, is_used)),
            codons=(is_used.cumsum() - 1).astype(np.uint16)[self.codons[:, sites]],
            states=self.states[is_used],
            compatible=self.compatible[is_used],
            base_sets=self.base_sets[is_used],
            columns=self.columns[sites],
            before_cleaning=None,
            partitions=np.zeros(len(sites), dtype=np.intp),
        )

    @property
    def is_clean(self) -> bool:
        """Whether every codon is made of plain bases."""
        return -1 not in self.states.tolist()


def renumbered(partitions: np.ndarray) -> np.ndarray:
    """Without the numbers of partitions that have no site."""
    return ((np.bincount(partitions, minlength=1) > 0).cumsum() - 1)[partitions]
