"""The best tree that nearest-neighbour interchanges reach from a fitted one."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from ...data.rearrangements import Interchange, branches_below, interchanged, interchanges
from ...data.tree import Tree
from ...engine.parameters import LENGTHS
from ...models.clocks import MIN_LENGTH
from ..ends import height
from ..site_objective import SiteObjective
from ..site_search import begin_climb
from ..tree_fitters import falls_short
from .fitted import Fitted
from .ridge import refit

# An interchange is fitted in full if, with only its central branch adjusted, it loses less lnL
# than this. tests/studies/adequacy_search.py compares that with fitting them all.
MARGIN = 8.0
_BETTER = 1e-3  # the least gain in lnL for which a tree is changed
_LONGEST = 4.0  # of the central lengths that are tried
_BLOCK = 512  # patterns at a time
_TINY = 1e-300


def best_rearranged(fitted: Fitted, margin: float = MARGIN) -> Fitted:
    """`fitted` itself if no interchange improves it. Unroot first, if the model ignores a root."""
    best = fitted
    while (better := _better_neighbour(best, margin)) is not None:
        best = better
    if best is fitted:
        return fitted
    # On the new tree another optimum of the rates may be the best.
    return Fitted(best.objective, refit(best.objective, best.summit.values))


def _better_neighbour(fitted: Fitted, margin: float) -> Fitted | None:
    tree = fitted.tree
    moves = list(interchanges(tree))
    if not moves:
        return None
    gains, central_lengths = screen(fitted, moves)
    for index in np.argsort(-gains, kind="stable")[: (gains > -margin).sum()].tolist():
        lengths, move = fitted.lengths.copy(), moves[index]
        if max(lengths[move.central], central_lengths[index]) < 10 * MIN_LENGTH:
            continue  # both trees are the same polytomy
        lengths[move.central] = central_lengths[index]
        better = _fit_if_better(fitted, interchanged(tree._replace(lengths=lengths), move))
        if better is not None:
            return better
    return None


def _fit_if_better(fitted: Fitted, tree: Tree) -> Fitted | None:
    objective = SiteObjective(fitted.objective.data, tree, fitted.objective.model)
    goal = height(fitted.summit) + _BETTER
    climb = begin_climb(objective, fitted.summit.values | {LENGTHS: tree.lengths})
    summit = climb.run(pause=lambda point, headroom: falls_short(point, headroom, goal))
    return Fitted(objective, summit) if summit.converged and height(summit) > goal else None


def screen(fitted: Fitted, moves: Sequence[Interchange]) -> tuple[np.ndarray, np.ndarray]:
    """What each move gains in lnL at the best of a ladder of central lengths, and that length.

    All else stays as it is, so a full fit gains no less. Two passes over the tree serve all moves.
    """
    patterns = fitted.patterns
    shortest = 0.5 / patterns.counts.sum()
    ladder = np.append(MIN_LENGTH, shortest * 2 ** np.arange(np.log2(_LONGEST / shortest)))
    tried = fitted.transitions(ladder).reshape(len(ladder), -1)
    gains = sum(
        _block_gains(fitted, moves, tried, slice(first, first + _BLOCK))
        for first in range(0, patterns.n_patterns, _BLOCK)
    )
    return np.max(gains, axis=1), ladder[np.argmax(gains, axis=1)]


def _block_gains(
    fitted: Fitted, moves: Sequence[Interchange], tried: np.ndarray, block: slice
) -> np.ndarray:
    """(n_moves, n_lengths). Partial likelihoods are (n_classes, n_states, n_patterns)."""
    tree, patterns, by_branch = fitted.tree, fitted.patterns, fitted.by_branch
    parents, children, below = tree.parents.tolist(), tree.children.tolist(), branches_below(tree)
    shown, counts = patterns.compatible.T.astype(float), patterns.counts[block]
    messages: dict[int, np.ndarray] = {}  # of each subtree, to the node above it

    def joined(node: int, without: Sequence[int], first: np.ndarray) -> np.ndarray:
        return reduce(np.multiply, (messages[b] for b in below[node] if b not in without), first)

    one = np.ones(1)
    for branch in reversed(range(tree.n_branches)):
        node = children[branch]
        if node < tree.n_tips:
            messages[branch] = by_branch[branch] @ shown[:, patterns.codes[node, block]]
        else:
            messages[branch] = _rescaled(by_branch[branch] @ joined(node, (), one))
    above, current = {tree.root: fitted.at_root[:, :, None]}, {}
    for branch, (parent, node) in enumerate(zip(parents, children, strict=True)):
        if node >= tree.n_tips:
            outside = by_branch[branch].swapaxes(1, 2) @ joined(parent, [branch], above[parent])
            current[branch] = np.log(joined(node, (), outside).sum(axis=(0, 1)) + _TINY) @ counts
            above[node] = _rescaled(outside)

    gains = np.empty((len(moves), len(tried)))
    for index, (central, lower, beside) in enumerate(moves):
        parent = parents[central]
        upper_end = joined(parent, (central, beside), above[parent] * messages[lower])
        lower_end = joined(children[central], [lower], messages[beside])
        pairs = (upper_end[:, :, None] * lower_end[:, None]).reshape(-1, len(counts))
        gains[index] = np.log(tried @ pairs + _TINY) @ counts - current[central]
    return gains


def _rescaled(partials: np.ndarray) -> np.ndarray:
    """The factors cancel between a tree and its neighbour."""
    return partials / (partials.sum(axis=(0, 1)) + _TINY)
