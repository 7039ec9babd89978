"""Alignments that are analysed one character at a time."""

from typing import NamedTuple

import numpy as np

from .alignment import Alignment, renumbered
from .bases import MEANINGS, PROTEIN_MEANINGS
from .errors import InputError
from .genetic_code import AMINO_ACIDS, BASES
from .messages import Warn, listed_names


class Alphabet(NamedTuple):
    states: str
    symbols: str  # every character that a sequence may hold, in ASCII order
    compatible: np.ndarray  # (n_symbols, n_states) bool

    @property
    def state_codes(self) -> np.ndarray:
        """(n_states,), each state's place in `symbols`."""
        return np.array([self.symbols.index(state) for state in self.states], dtype=np.uint16)

    @property
    def code_states(self) -> np.ndarray:
        """(n_symbols,), each symbol's state, or -1 for a gap or an ambiguity."""
        return np.array([self.states.find(symbol) for symbol in self.symbols], dtype=np.int8)


def alphabet(states: str, meanings: dict[str, str]) -> Alphabet:
    symbols = "".join(sorted(meanings))
    return Alphabet(
        states, symbols, np.array([[s in meanings[c] for s in states] for c in symbols])
    )


NUCLEOTIDES = alphabet(BASES, MEANINGS)
RESIDUES = alphabet(AMINO_ACIDS, PROTEIN_MEANINGS)


class SiteAlignment(NamedTuple):
    """The sites that are analysed, after any choice of positions and any cleaning."""

    source: str
    names: tuple[str, ...]
    alphabet: Alphabet
    codes: np.ndarray  # (n_sequences, n_sites) uint16, indices into the alphabet's symbols
    columns: np.ndarray  # (n_sites,), each site's column in the user's file, from 0
    partitions: np.ndarray  # (n_sites,), counted from 0
    before_cleaning: np.ndarray | None = None  # characters, if cleaning removed columns

    @property
    def n_sites(self) -> int:
        return int(self.codes.shape[1])

    @property
    def n_partitions(self) -> int:
        return int(self.partitions.max()) + 1

    @property
    def compatible(self) -> np.ndarray:
        return self.alphabet.compatible

    @property
    def states(self) -> np.ndarray:
        """(n_sequences, n_sites), -1 for a gap or an ambiguity."""
        return self.alphabet.code_states[self.codes]

    @property
    def is_clean(self) -> bool:
        return bool(self.states.min() >= 0)

    def at(self, sites: np.ndarray) -> SiteAlignment:
        """Only some sites, with the partitions that are left numbered anew."""
        return self._replace(
            codes=self.codes[:, sites],
            columns=self.columns[sites],
            partitions=renumbered(self.partitions[sites]),
        )


def to_sites(
    alignment: Alignment,
    clean: bool,
    warn: Warn,
    positions: tuple[int, ...] = (),
    letters: Alphabet = NUCLEOTIDES,
) -> SiteAlignment:
    """Keep the codon `positions`, from 0, if any are given; if `clean`, only complete columns."""
    source, characters = alignment.source, alignment.characters
    columns = np.arange(characters.shape[1])
    if (positions or alignment.is_coding) and len(columns) % 3:
        raise InputError(
            f"{source}: the alignment has {len(columns)} columns, which is not a multiple of 3, so "
            "its codon positions are unclear. Trim it to whole codons."
        )
    partitions = alignment.partitions
    if partitions is None:
        partitions = columns % 3 * alignment.is_coding
    # Partitions may count codons.
    partitions = partitions.repeat(len(columns) // len(partitions))
    code_of = np.zeros(256, dtype=np.uint16)
    code_of[list(letters.symbols.encode())] = range(len(letters.symbols))
    sites = SiteAlignment(
        source, alignment.names, letters, code_of[characters], columns, partitions
    )
    if positions:
        sites = sites.at(np.flatnonzero(np.isin(columns % 3, positions)))
    return _checked(sites, characters, clean, warn)


def _checked(
    sites: SiteAlignment, characters: np.ndarray, clean: bool, warn: Warn
) -> SiteAlignment:
    is_plain = sites.states >= 0
    has_data = is_plain.any(axis=1)
    if has_data.sum() < 2:
        raise InputError(
            f"{sites.source}: fewer than two sequences have anything but gaps and ambiguities, so "
            "there is nothing to compare. Check the alignment."
        )
    if clean and not is_plain.all():
        complete = np.flatnonzero(is_plain.all(axis=0))
        if not len(complete):
            raise InputError(
                f"{sites.source}: cleandata = 1 leaves no sites, because every column has a gap or "
                "an ambiguity. Set cleandata = 0, or remove the gappiest sequences."
            )
        return sites.at(complete)._replace(before_cleaning=characters[:, sites.columns])
    if not has_data.all():
        empty = listed_names([sites.names[row] for row in np.flatnonzero(~has_data).tolist()])
        warn(
            f"{sites.source}: there are only gaps or ambiguities in {empty}. The branch to such a "
            "sequence cannot be estimated."
        )
    return sites
