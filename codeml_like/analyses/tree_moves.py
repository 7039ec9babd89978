"""Three ways from tree to tree: joining neighbours, adding tips, and interchanges."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..data.rearrangements import (
    Interchange,
    clades,
    interchanged,
    interchanges,
    joined,
    joins,
    star_tree,
    with_next_tip,
)
from ..data.tree import Tree
from .tree_fitters import FittedTree, TreeFitter

_TIE = 1e-6  # among trees this close in lnL, the first is kept
_BETTER = 1e-4  # the least gain in lnL for which an interchange is made
_COLLAPSED = 1e-6  # an inner branch this short resolves nothing
_DETOUR = 10.0  # how much lnL the first of two interchanges may lose


class Stage(NamedTuple):
    best: FittedTree
    tried: tuple[FittedTree, ...] = ()  # kept in a star decomposition only


def decompose(fitter: TreeFitter, current: FittedTree) -> Iterator[Stage]:
    """Join the best pair at a polytomy until none is left. Every pair is fitted in full."""
    while pairs := list(joins(current.tree)):
        tried = [fitter.fit(joined(current.tree, pair), current.values) for pair in pairs]
        top = max(fitted.log_likelihood for fitted in tried)
        best = next(i for i, fitted in enumerate(tried) if fitted.log_likelihood > top - _TIE)
        current = tried[best] = fitter.confirmed(tried[best])
        yield Stage(current, tuple(tried))


def add_tips(fitter: TreeFitter, current: FittedTree) -> Iterator[Stage]:
    """Put each further sequence on its best branch.

    A sequence that fits best at a node fits equally well on all branches there, and yet the choice
    steers what follows. After such a tie, the last stage ends with interchanges.
    """
    was_tied = False
    while current.tree.n_tips < fitter.n_taxa:
        # The likeliest go first, so that the others can be given up early.
        first, *others = sorted(_placements(fitter, current.tree), key=lambda own: own[0])
        best = fitter.fit(first[1], current.values)
        for _, tree in others:
            fitted = fitter.fit(tree, best.values, best.log_likelihood)
            best = fitted if fitted.log_likelihood > best.log_likelihood + _TIE else best
        current = fitter.confirmed(best)
        if was_tied and current.tree.n_tips == fitter.n_taxa:
            current = [Stage(current), *interchange(fitter, current)][-1].best
        was_tied = was_tied or _has_collapsed_branch(current.tree)
        yield Stage(current)


def _has_collapsed_branch(tree: Tree) -> bool:
    return bool((np.asarray(tree.lengths)[tree.children >= tree.n_tips] < _COLLAPSED).any())


def _placements(fitter: TreeFitter, tree: Tree) -> Iterator[tuple[float, Tree]]:
    """Trees with the next tip, each after its length by parsimony."""
    stretch = np.asarray(tree.lengths).sum() / fitter.rough_lengths(tree).sum()
    for branch in range(tree.n_branches):
        grown = with_next_tip(tree, branch)
        rough = fitter.rough_lengths(grown)
        is_new = grown.children == tree.n_tips
        lengths = np.where(is_new, max(stretch, 1) * rough, np.asarray(grown.lengths))
        yield rough.sum(), grown._replace(lengths=lengths)


def parsimony_tree(fitter: TreeFitter) -> Tree:
    """Each sequence in turn on the branch where it adds the fewest changes."""
    tree = star_tree(fitter.source, 3)
    while tree.n_tips < fitter.n_taxa:
        grown = [with_next_tip(tree, branch) for branch in range(tree.n_branches)]
        tree = min(grown, key=lambda own: fitter.changes(own).sum())
    return tree


def resolved(tree: Tree) -> Tree:
    """Interchanges need some binary tree to start from."""
    while pair := next(joins(tree), None):
        tree = joined(tree, pair)
    return tree


def interchange(fitter: TreeFitter, current: FittedTree) -> Iterator[Stage]:
    """Move to better trees until no interchange gains, and no two on adjacent branches do."""
    while True:
        start = current
        losers: dict[int, FittedTree] = {}
        while better := _first_better(fitter, current, _neighbours(current.tree, losers), losers):
            current = better
            yield Stage(current)
        if current is start:
            better = _first_better(fitter, current, _detours(current, losers), {})
            if better is None:
                return
            current = better
            yield Stage(current)
        confirmed = fitter.confirmed(current)
        if confirmed.log_likelihood > current.log_likelihood + _BETTER:
            current = confirmed
            yield Stage(current)


def _first_better(
    fitter: TreeFitter,
    current: FittedTree,
    trees: Iterable[tuple[int, Tree]],
    losers: dict[int, FittedTree],
) -> FittedTree | None:
    """Those that are no better are added to `losers`, by their new split."""
    goal = current.log_likelihood + _BETTER
    for split, tree in trees:
        fitted = fitter.fit(tree, current.values, goal)
        if fitted.log_likelihood > goal:
            return fitted
        losers[split] = fitted
    return None


def _neighbours(tree: Tree, known: dict[int, FittedTree]) -> Iterator[tuple[int, Tree]]:
    """Those whose new split is not `known`. Short branches, the likeliest to be wrong, go first."""
    below, lengths = clades(tree), np.asarray(tree.lengths)
    for move in sorted(interchanges(tree), key=lambda move: lengths[move.central]):
        split = _new_split(tree, below, move)
        if split not in known:
            yield split, interchanged(tree, move)


def _detours(current: FittedTree, losers: dict[int, FittedTree]) -> Iterator[tuple[int, Tree]]:
    """From the neighbours that lose little, a second interchange next to the first."""
    for split, fitted in sorted(losers.items(), key=lambda item: -item[1].log_likelihood):
        if fitted.log_likelihood < current.log_likelihood - _DETOUR:
            return
        tree, below = fitted.tree, clades(fitted.tree)
        first = [_split(tree, clade) for clade in below].index(split)
        ends = {tree.parents[first], tree.children[first]}
        for move in interchanges(tree):
            if len(ends & {tree.parents[move.central], tree.children[move.central]}) == 1:
                yield _new_split(tree, below, move), interchanged(tree, move)


def _new_split(tree: Tree, below: list[int], move: Interchange) -> int:
    return _split(tree, below[move.central] ^ below[move.lower] ^ below[move.beside])


def _split(tree: Tree, clade: int) -> int:
    """The side without the first tip, wherever the root is."""
    return clade ^ ((1 << tree.n_tips) - 1) if clade & 1 else clade
