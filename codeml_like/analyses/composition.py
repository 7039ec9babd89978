"""What an alignment's columns hold. Only complete codons count."""

from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.genetic_code import AMINO_ACIDS, GeneticCode

# With c codons and a amino acids in a column: c = 1; c = a > 1; c > a = 1; c > a > 1.
CATEGORIES = ("fixed", "nonsynonymous", "synonymous", "mixed")
MOST_AMINO_ACIDS = 5  # in a column; more are counted with these


class Composition(NamedTuple):
    categories: np.ndarray  # (4,), numbers of columns
    amino_acids_per_site: np.ndarray  # (MOST_AMINO_ACIDS,), numbers of columns
    codons: np.ndarray  # (n_states,), counts
    amino_acids: np.ndarray  # (20,)
    pairs: np.ndarray  # (20, 20), pairs of sequences with different amino acids in a column

    @property
    def varied_share(self) -> float:
        """Of the columns, those with several amino acids."""
        return float(self.amino_acids_per_site[1:].sum() / self.amino_acids_per_site.sum())


def states_of(alignment: CodonAlignment) -> np.ndarray:
    """(n_sequences, n_sites), -1 where a codon is incomplete."""
    return alignment.states.astype(np.int8)[alignment.codons]


def _column_counts(code: GeneticCode, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sites = np.arange(states.shape[1])
    codons = np.zeros((len(sites), code.n_states + 1), dtype=np.float32)
    for row in states:
        codons[sites, row] += 1
    to_amino_acid = np.eye(len(AMINO_ACIDS), dtype=np.float32)[code.amino_acid_numbers]
    return codons[:, :-1], codons[:, :-1] @ to_amino_acid


def _categories(code: GeneticCode, states: np.ndarray) -> np.ndarray:
    # Sorted by amino acid and then by codon, a column shows each kind of variety in neighbours.
    keys = np.append(64 * code.amino_acids.astype(np.int16) + code.sense, 0).astype(np.int16)
    columns = keys[states]
    columns.sort(axis=0)
    changed_bits = (columns[1:] ^ columns[:-1]) * (columns[:-1] > 0)
    is_replaced = changed_bits >= 64
    return is_replaced.any(axis=0) + 2 * ((changed_bits > 0) ^ is_replaced).any(axis=0)


def site_categories(alignment: CodonAlignment) -> np.ndarray:
    """Each site's place in CATEGORIES."""
    return _categories(alignment.code, states_of(alignment))


def composition(code: GeneticCode, states: np.ndarray) -> Composition:
    codons, amino_acids = _column_counts(code, states)
    variety = np.clip(np.count_nonzero(amino_acids, axis=1), 1, MOST_AMINO_ACIDS)
    pairs = amino_acids.T.astype(float) @ amino_acids
    return Composition(
        np.bincount(_categories(code, states), minlength=len(CATEGORIES)),
        np.bincount(variety - 1, minlength=MOST_AMINO_ACIDS),
        codons.sum(axis=0, dtype=float),
        amino_acids.sum(axis=0, dtype=float),
        pairs - np.diag(pairs.diagonal()),
    )


def correlation(a: np.ndarray, b: np.ndarray) -> float:
    """0 if either does not vary."""
    return min(float(np.corrcoef(a, b)[0, 1]), 1.0) if np.ptp(a) and np.ptp(b) else 0.0
