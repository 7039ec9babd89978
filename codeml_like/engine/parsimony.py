"""Parsimony counts of change."""

import numpy as np

from ..data.tree import Tree
from . import _parsimony
from .patterns import Patterns


def branch_changes(patterns: Patterns, tree: Tree, state_sets: np.ndarray) -> np.ndarray:
    """The changes on each branch, when each code may be the states in its row of `state_sets`."""
    bits = np.uint64(1) << np.arange(state_sets.shape[1], dtype=np.uint64)
    return _parsimony.branch_changes(
        np.ascontiguousarray(tree.parents, dtype=np.intp),
        np.ascontiguousarray(tree.children, dtype=np.intp),
        patterns.codes,
        (state_sets * bits).sum(axis=1, dtype=np.uint64),
        patterns.counts,
    )
