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
    seen = (changes + 0.05) / alignment.n_sites
    # Parsimony misses repeated changes, about this many.
    lengths = seen * (1 + seen)
    return {LENGTHS: np.minimum(lengths, 3.0), **gene.matrix.start(2.5), "omega": 0.25}
