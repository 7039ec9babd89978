"""Aligned sequences, as read and as codons."""

from typing import NamedTuple

import numpy as np

from .genetic_code import GeneticCode


class Alignment(NamedTuple):
    """Nucleotide sequences of equal length."""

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

    @property
    def n_sites(self) -> int:
        return int(self.codons.shape[1])

    @property
    def is_clean(self) -> bool:
        """Whether every codon is made of plain bases."""
        return bool((self.states >= 0).all())
