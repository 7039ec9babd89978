"""Optima in the branch lengths, where close sequences leave many branches empty.

A site's changes can then lie on one set of short branches or on another, and each history keeps
the other's branches empty. Such choices in different parts of a tree are independent.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ..data.tree import Tree
from ..engine.autodiff import Traced
from ..engine.likelihood import Evaluation
from ..engine.optimiser import Summit
from ..engine.parameters import LENGTHS, Space, Values
from ..engine.workspace import SINGLE, Precision
from .ends import AGREEMENT, height, is_same_hill

_EMPTY, _ROOM = 0.1, 10.0  # substitutions on a branch, in the whole gene
_SHRINKAGE = 0.1
_FEWEST_EMPTY = 4
_MOST_ROUNDS = 5
_MOVED = 0.05  # in the root of that number, whose standard error is 0.5
_LEAST_GAIN = 0.003
# Gauss-Legendre quadrature on [0, 1].
_NODES = (0.04691008, 0.23076534, 0.5, 0.76923466, 0.95308992)
_WEIGHTS = (0.11846344, 0.23931434, 0.28444444, 0.23931434, 0.11846344)


class Surface(Protocol):
    """What is needed here of an objective, for codons or for other sites."""

    space: Space
    tree: Tree
    counts: np.ndarray  # of the patterns

    def evaluate(self, values: Values, precision: Precision) -> Evaluation: ...


def empty_branches(objective: Surface, values: Values) -> np.ndarray:
    return values[LENGTHS] * objective.counts.sum() < _EMPTY


def try_other_histories(
    objective: Surface, best: Summit, climb: Callable[[Values], Summit]
) -> None:
    """Call `climb` from places that may be better than `best`, for as long as one is."""
    if not objective.space.is_all_free(LENGTHS):
        return
    for _ in range(_MOST_ROUNDS):
        if not (start := _inverted(objective, best.values)):
            return
        rival = climb(start)
        if is_same_hill(rival, best, objective.counts):
            return
        if start := _crossed(objective, best.values, rival.values):
            rival = max(rival, climb(start), key=height)
        if height(rival) < height(best) + AGREEMENT:
            return
        best = rival


def _inverted(objective: Surface, values: Values) -> Values | None:
    """A start that favours the other history everywhere, if there may be one."""
    lengths, n_sites = values[LENGTHS], objective.counts.sum()
    is_empty = empty_branches(objective, values)
    if is_empty.sum() < _FEWEST_EMPTY:
        return None
    lengths = np.where(is_empty, _ROOM / n_sites, _SHRINKAGE * lengths)
    return objective.space.bounded(values | {LENGTHS: lengths})


def _crossed(objective: Surface, values: Values, rival: Values) -> Values | None:
    """`values`, in the rival's history in each part of the tree where that raises lnL, if any."""
    tree, n_sites = objective.tree, objective.counts.sum()
    roots, theirs = (np.sqrt(v[LENGTHS] * n_sites) for v in (values, rival))
    moves = theirs * np.linalg.norm(roots) / np.linalg.norm(theirs) - roots
    # A part is connected by branches that differ or are empty.
    is_involved = (np.abs(moves) > _MOVED) | empty_branches(objective, values)
    tops = np.arange(tree.n_branches + 1)
    for branch in np.flatnonzero(is_involved):
        tops[tree.children[branch]] = tops[tree.parents[branch]]
    parts = tops[tree.parents]

    moves *= is_involved
    # Each branch's share of the change in lnL is the integral of its slope along the way.
    shares = np.zeros(tree.n_branches)
    for node, weight in zip(_NODES, _WEIGHTS, strict=True):
        traced = Traced(roots + node * moves, [])
        lengths = traced * traced / n_sites
        objective.evaluate(values | {LENGTHS: lengths}, SINGLE).log_likelihood.backward()
        shares += weight * traced.adjoint * moves
    is_taken = np.bincount(parts, shares)[parts] > _LEAST_GAIN
    if not is_taken.any():
        return None
    return objective.space.bounded(values | {LENGTHS: (roots + is_taken * moves) ** 2 / n_sites})
