"""Other trees on the same tips: nearest-neighbour interchanges, and new roots."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from .tree import Tree


class Interchange(NamedTuple):
    """Three branches: one below the `central` one trades places with one beside it."""

    central: int
    lower: int
    beside: int


def branches_below(tree: Tree) -> list[list[int]]:
    """For each node, the branches to its children."""
    below: list[list[int]] = [[] for _ in range(tree.n_branches + 1)]
    for branch, parent in enumerate(tree.parents.tolist()):
        below[parent].append(branch)
    return below


def interchanges(tree: Tree) -> Iterator[Interchange]:
    """Two for each inner branch of a binary tree. Every node keeps its number of children.

    Those next to a root with two children only move the root.
    """
    below = branches_below(tree)
    for central in np.flatnonzero(tree.children >= tree.n_tips).tolist():
        parent = tree.parents[central]
        siblings = [branch for branch in below[parent] if branch != central]
        if parent == tree.root and len(siblings) > 1:
            # The last stands for the branch that other nodes have above them.
            siblings.pop()
        for beside in siblings:
            for lower in below[tree.children[central]]:
                yield Interchange(central, lower, beside)


def interchanged(tree: Tree, move: Interchange) -> Tree:
    """Every branch takes its length and label with it."""
    parents, traded = tree.parents.copy(), [move.lower, move.beside]
    parents[traded] = parents[traded[::-1]]
    return _hung_from(tree._replace(parents=parents), tree.root)


def rooted_on(tree: Tree, branch: int) -> Tree:
    """An unrooted tree with a root in the middle of `branch`."""
    root, lengths = tree.n_branches + 1, tree.lengths
    parents = np.append(tree.parents, root)
    parents[branch] = root
    if lengths is not None:
        lengths = np.append(lengths, lengths[branch])
        lengths[[branch, -1]] /= 2
    split = tree._replace(
        parents=parents,
        children=np.append(tree.children, tree.parents[branch]),
        labels=np.append(tree.labels, tree.labels[branch]),
        lengths=lengths,
    )
    return _hung_from(split, root)


def separating_branch(tree: Tree, group: Collection[int]) -> tuple[int, int]:
    """The branch that best parts the tips in `group` from the others, and how many it misplaces."""
    signs = np.ones(tree.n_tips, dtype=np.intp)
    signs[list(group)] = -1
    if_below = len(set(group)) + tree.sum_below(signs)
    misplaced = np.minimum(if_below, tree.n_tips - if_below)
    return int(misplaced.argmin()), int(misplaced.min())


def midpoint_branch(tree: Tree, lengths: np.ndarray) -> int:
    """The branch that holds the middle of the longest path between two tips."""
    below, children = branches_below(tree), tree.children.tolist()
    reach = np.zeros(tree.n_branches)  # from a branch's upper end to the farthest tip below
    for branch in reversed(range(tree.n_branches)):
        reach[branch] = lengths[branch] + reach[below[children[branch]]].max(initial=0)
    node, behind = tree.root, 0.0
    while True:
        *others, branch = sorted(below[node], key=reach.__getitem__)
        behind = reach[others].max(initial=behind) + lengths[branch]
        node = children[branch]
        if behind >= reach[branch] - lengths[branch]:
            return branch


def smaller_side(tree: Tree, branch: int) -> tuple[int, ...]:
    """The tips on the side of a branch that has fewer of them."""
    tips = tree.children[tree.children < tree.n_tips]
    first = int((tree.children[:branch] < tree.n_tips).sum())
    end = first + int(tree.sum_below(np.ones(tree.n_tips))[branch])
    sides = tips[first:end].tolist(), tips[:first].tolist() + tips[end:].tolist()
    return tuple(sorted(min(sides, key=len)))


def _hung_from(edges: Tree, root: int) -> Tree:
    """Branches in any order and direction, put in the order of a Tree."""
    neighbours: list[list[tuple[int, int]]] = [[] for _ in range(edges.n_branches + 1)]
    ends = zip(edges.parents.tolist(), edges.children.tolist(), strict=True)
    for branch, (a, b) in enumerate(ends):
        neighbours[a].append((branch, b))
        neighbours[b].append((branch, a))
    rows, last_inner = [], edges.n_tips
    stack = [(edges.root, *edge) for edge in reversed(neighbours[root])]
    while stack:
        parent, branch, node = stack.pop()
        last_inner += node >= edges.n_tips
        number = last_inner if node >= edges.n_tips else node
        rows.append((parent, number, branch))
        stack += [(number, *edge) for edge in reversed(neighbours[node]) if edge[0] != branch]
    parents, children, order = np.array(rows, dtype=np.intp).T.copy()
    return edges._replace(
        parents=parents,
        children=children,
        labels=edges.labels[order],
        lengths=None if edges.lengths is None else edges.lengths[order],
        ages=None,
    )
