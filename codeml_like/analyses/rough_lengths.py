"""Branch lengths to start from, by parsimony."""

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.tree import Tree
from ..engine.parsimony import branch_changes
from ..engine.patterns import Patterns


def rough_lengths(patterns: Patterns, tree: Tree, alignment: CodonAlignment) -> np.ndarray:
    return corrected_lengths(base_changes(patterns, tree, alignment), patterns.counts.sum())


def base_changes(patterns: Patterns, tree: Tree, alignment: CodonAlignment) -> np.ndarray:
    """On each branch, over the three codon positions."""
    sets = alignment.base_sets
    return np.sum([branch_changes(patterns, tree, sets[:, place]) for place in range(3)], axis=0)


def corrected_lengths(changes: np.ndarray, n_sites: float) -> np.ndarray:
    seen = (changes + 0.05) / n_sites
    # Parsimony misses repeated changes, about this many.
    return np.minimum(seen * (1 + seen), 3.0)
