"""Where the first fit of a gene starts."""

import numpy as np

from ..data.alignment import CodonAlignment
from ..engine.parameters import LENGTHS, Values
from ..engine.parsimony import branch_changes
from .gene import Gene


def first_guess(gene: Gene, alignment: CodonAlignment) -> Values:
    """Values of M0, with branch lengths from parsimony at each codon position."""
    changes = sum(
        branch_changes(gene.patterns, gene.tree, alignment.base_sets[:, position])
        for position in range(3)
    )
    lengths = corrected_lengths(np.asarray(changes), alignment.n_sites)
    return {LENGTHS: lengths, **gene.matrix.start(2.5), "omega": 0.25}


def corrected_lengths(changes: np.ndarray, n_sites: float) -> np.ndarray:
    seen = (changes + 0.05) / n_sites
    # Parsimony misses repeated changes, about this many.
    return np.minimum(seen * (1 + seen), 3.0)
