"""Trees made from others: by interchanges, joins, new tips and new roots."""

from collections.abc import Collection, Iterator
from itertools import combinations, islice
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


def star_tree(source: str, n_tips: int) -> Tree:
    tips = np.arange(n_tips)
    return Tree(source, n_tips, np.full(n_tips, n_tips), tips, 0 * tips, None)


def joins(tree: Tree) -> Iterator[tuple[int, int]]:
    """The pairs of branches that could be joined at the first polytomy of an unrooted tree."""
    for node, below in enumerate(branches_below(tree)):
        n_neighbours = len(below) + (node != tree.root)
        if n_neighbours > 3:
            # Among four neighbours, joining two is the same as joining the other two.
            return islice(combinations(below, 2), 3 if n_neighbours == 4 else None)
    return iter(())


def joined(tree: Tree, pair: tuple[int, int], share: float = 0.1) -> Tree:
    """Two sister branches on a new one, which takes `share` of the shorter's length from both."""
    return _hung_from(_on_new_branch(tree, list(pair), share), tree.root)


def with_next_tip(tree: Tree, branch: int) -> Tree:
    """With one more tip, on a branch of length 0 from the middle of `branch`."""
    tip = tree.n_tips
    children = tree.children + (tree.children >= tip)
    renumbered = tree._replace(n_tips=tip + 1, parents=tree.parents + 1, children=children)
    split = _on_new_branch(renumbered, [branch], 0.5)
    grown = split._replace(
        parents=np.append(split.parents, split.children[branch]),
        children=np.append(split.children, tip),
        labels=np.append(split.labels, 0),
        lengths=None if split.lengths is None else np.append(split.lengths, 0),
    )
    return _hung_from(grown, grown.root)


def clades(tree: Tree) -> list[int]:
    """For each branch, the tips below it as the bits of a number."""
    below = [1 << tip for tip in range(tree.n_tips)] + [0] * (tree.n_branches + 1 - tree.n_tips)
    children = tree.children.tolist()
    for parent, child in zip(tree.parents[::-1].tolist(), reversed(children), strict=True):
        below[parent] |= below[child]
    return [below[child] for child in children]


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
    below = set(tree.tips_below(branch).tolist())
    others = set(tree.children[tree.children < tree.n_tips].tolist()) - below
    smaller = min(below, others, key=len)
    return tuple(sorted(smaller))


def _on_new_branch(tree: Tree, sisters: list[int], share: float) -> Tree:
    """The new branch takes the place of the first sister. The result is not yet in order."""
    first, lengths = sisters[0], tree.lengths
    node, parents = int(tree.parents.max()) + 1, tree.parents.copy()
    parents[sisters] = node
    if lengths is not None:
        taken, lengths = share * lengths[sisters].min(), lengths.copy()
        lengths[sisters] -= taken
        lengths = np.insert(lengths, first, taken)
    return tree._replace(
        parents=np.insert(parents, first, tree.parents[first]),
        children=np.insert(tree.children, first, node),
        labels=np.insert(tree.labels, first, 0),
        lengths=lengths,
    )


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
