"""The likeliest states of all inner nodes together, with their runners-up."""

from collections.abc import Iterator

import numpy as np

from ..data.tree import Tree
from . import _ancestors
from .patterns import Patterns
from .process import Process
from .transitions import transition_matrices
from .workspace import Workspace


def can_rank(process: Process) -> bool:
    """The maximum splits by subtree only if there is no class or hidden state to sum over."""
    shown = process.groups[0].space.shown
    return len(process.weights) == 1 and np.array_equal(shown, np.arange(len(shown)))


def ranked_assignments(
    patterns: Patterns, tree: Tree, process: Process, by_pattern: np.ndarray, workspace: Workspace
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each pattern, the states, (n_listed, n_inner), and their posterior probabilities."""
    classes, n_tips = process.groups[0], tree.n_tips
    # The root has no branch, and borrows that of the first node.
    branches = np.insert(np.argsort(tree.children), n_tips, 0)
    above = (tree.parents[branches] - n_tips).astype(np.intp)
    matrices = transition_matrices(classes, workspace)[branches, 0]
    tips = patterns.compatible @ matrices[:n_tips].swapaxes(1, 2)
    with np.errstate(divide="ignore"):
        logs = [np.log(x, order="C") for x in (np.ravel(classes.roots), matrices[n_tips:], tips)]
    ranker = _ancestors.Ranker(above[n_tips:], above[:n_tips], *logs)
    columns = np.ascontiguousarray(patterns.codes.T, dtype=np.uint16)
    return map(ranker.rank, columns, by_pattern.tolist(), strict=True)
