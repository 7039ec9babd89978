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
    ages: np.ndarray | None = None  # of the inner nodes, NaN where none is given; None if none is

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

    def sum_below(self, tip_values: np.ndarray) -> np.ndarray:
        """For each branch, the sum over the tips below it."""
        sums = tip_values.tolist() + [0] * (self.n_branches + 1 - self.n_tips)
        for parent, child in zip(
            self.parents[::-1].tolist(), self.children[::-1].tolist(), strict=True
        ):
            sums[parent] += sums[child]
        return np.array(sums)[self.children]

    def tips_below(self, branch: int) -> np.ndarray:
        """In pre-order."""
        later = self.children[branch:]
        return later[later < self.n_tips][: self.sum_below(np.ones(self.n_tips, dtype=int))[branch]]

    def unrooted(self) -> Tree:
        """With the two branches at a root joined. The first inner node among them goes."""
        at_root = np.flatnonzero(self.parents == self.root)
        inner = at_root[self.children[at_root] >= self.n_tips]
        if len(at_root) != 2 or not len(inner):
            return self
        dropped, node = inner[0], self.children[inner[0]]
        kept = np.arange(self.n_branches) != dropped
        lengths = self.lengths
        if lengths is not None:
            lengths = lengths.copy()
            lengths[at_root] = np.nansum(lengths[at_root])
        parents = np.where(self.parents == node, self.root, self.parents)
        return self._replace(
            parents=(parents - (parents > node))[kept],
            children=(self.children - (self.children > node))[kept],
            labels=self.labels[kept],
            ages=None,
            lengths=None if lengths is None else lengths[kept],
        )
