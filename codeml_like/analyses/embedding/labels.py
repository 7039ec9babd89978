"""Naming the states of inner nodes, which the discrete model's likelihood leaves open."""

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from ...data.tree import Tree
from .climbs import Estimate

_ZERO = 1e-10  # a climb only approaches a probability of 0


def relabelled(estimate: Estimate, tree: Tree) -> Estimate:
    """The same discrete fit, with the labels that give the matrices the largest traces."""
    root, matrices = estimate.root, np.where(estimate.matrices < _ZERO, 0, estimate.matrices)
    matrices /= matrices.sum(axis=2, keepdims=True)
    has_changed = True
    while has_changed:
        has_changed = False
        for node in range(tree.n_branches, tree.root - 1, -1):
            below, above = tree.parents == node, tree.children == node
            order = _best_order(matrices[below].sum(axis=0).T + matrices[above].sum(axis=0))
            if order is not None:
                matrices[below] = matrices[below][:, order]
                matrices[above] = matrices[above][:, :, order]
                root = root[order] if node == tree.root else root
                has_changed = True
    return estimate._replace(root=root, matrices=matrices)


def _best_order(scores: np.ndarray) -> np.ndarray | None:
    """For each new label (row) its old one (column), unless the present ones are as good."""
    diagonal = scores.diagonal()
    if (diagonal >= scores.max(axis=0)).all() or (diagonal >= scores.max(axis=1)).all():
        return None
    labels, order = linear_sum_assignment(scores, maximize=True)
    return order if scores[labels, order].sum() > diagonal.sum() + 1e-9 else None


def is_diagonal_largest(matrix: np.ndarray) -> bool:
    """In each column. Chang (1996) proves the fit unique if every edge's matrix is so."""
    others = np.where(np.eye(len(matrix)), -1, matrix)
    return bool((matrix.diagonal() > others.max(axis=0)).all())
