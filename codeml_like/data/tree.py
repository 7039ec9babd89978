"""A tree whose tips are the sequences of an alignment."""

from typing import NamedTuple

import numpy as np


class Tree(NamedTuple):
    """Nodes and branches in PAML's order, counted from 0.

    Tips are 0 ... n_tips - 1 in alignment order. The root is n_tips, and the other inner nodes
    follow in the order of their opening brackets. Branches run in pre-order, children as written.
    """

    source: str  # the file, as the user named it
    n_tips: int
    parents: np.ndarray  # (n_branches,), the node above each branch
    children: np.ndarray  # (n_branches,), the node below each branch
    labels: np.ndarray  # (n_branches,), the branch type, 0 where unlabelled
    lengths: np.ndarray | None  # (n_branches,), NaN where one is left out; None if all are
    tip_names: tuple[str, ...] = ()  # as the tree file spells them, so without FASTA descriptions

    @property
    def n_branches(self) -> int:
        return len(self.children)

    @property
    def root(self) -> int:
        return self.n_tips

    @property
    def is_rooted(self) -> bool:
        """Whether the root has just two children."""
        return int((self.parents == self.root).sum()) == 2
