"""The order of pruning: a binary tree to walk, and the rows that each of its nodes needs."""

from heapq import heapreplace
from math import ceil
from typing import NamedTuple

import numpy as np

from ..data.tree import Tree
from . import _patterns
from .patterns import Patterns
from .process import StateSpace

NONE = -1
# Work is counted in rows carried up a branch. A limb pays about 150 for its own matrix powers.
_TRANSITION, _JOIN = 30, 0.25
LEAST_TO_CUT, LARGEST_LIMB = 4000, 8000


class Traversal(NamedTuple):
    """Tips, then inner nodes in post-order. Polytomies are split by nodes without a branch."""

    n_tips: int
    children: np.ndarray  # (n_nodes, 2)
    branches: np.ndarray  # (n_nodes,), the branch above each node


class BlockRows(NamedTuple):
    """The rows of every node for one block of patterns."""

    patterns: slice
    n_rows: np.ndarray  # (n_nodes,); at a tip, the observable states and then its ambiguous codes
    starts: np.ndarray  # (n_nodes,), each inner node's place in `below`
    below: np.ndarray  # (2, total rows), each row's rows in the node's two children
    ambiguous: np.ndarray  # (n_tips, n_codes) bool, the codes that have a row of their own


def central_node(tree: Tree, pull: np.ndarray) -> int:
    """The inner node that best balances the branches' `pull`, (n_branches,)."""
    below = [0.0] * (tree.n_branches + 1)
    branches = list(zip(tree.parents.tolist(), tree.children.tolist(), pull.tolist(), strict=True))
    for parent, child, weight in reversed(branches):
        below[parent] += below[child] + weight
    heavy = [c for _, c, _ in branches if c >= tree.n_tips and 2 * below[c] > below[tree.root]]
    return heavy[-1] if heavy else tree.root


def traverse(tree: Tree, root: int) -> Traversal:
    """Hang the tree from the inner node `root`."""
    neighbours: list[list[tuple[int, int]]] = [[] for _ in range(tree.n_branches + 1)]
    for branch, (a, b) in enumerate(
        zip(tree.parents.tolist(), tree.children.tolist(), strict=True)
    ):
        neighbours[a].append((b, branch))
        neighbours[b].append((a, branch))
    preorder, stack = [], [(root, NONE)]
    while stack:
        node, above = stack.pop()
        lower = [edge for edge in neighbours[node] if edge[1] != above]
        preorder.append((node, above, [child for child, _ in lower]))
        stack += lower

    children = [(NONE, NONE)] * tree.n_tips
    branches = [NONE] * tree.n_tips
    place = list(range(tree.n_branches + 1))
    for node, above, lower_nodes in reversed(preorder):
        if lower_nodes:
            # Pairing from the front keeps a large polytomy balanced, and so its rows few.
            queue = [place[child] for child in lower_nodes]
            for first in range(0, max(1, 2 * len(queue) - 2), 2):
                children.append((queue[first], queue[first + 1] if len(queue) > 1 else NONE))
                branches.append(NONE)
                queue.append(len(children) - 1)
            place[node] = len(children) - 1
        branches[place[node]] = above
    return Traversal(tree.n_tips, np.array(children, np.intp), np.array(branches, np.intp))


def block_rows(traversal: Traversal, patterns: Patterns, block: slice) -> BlockRows:
    codes = patterns.codes[:, block].astype(np.uint16, copy=False)
    compatible, merge = patterns.compatible.view(np.uint8), patterns.merge_subtrees
    return BlockRows(block, *_patterns.subtree_rows(codes, compatible, traversal.children, merge))


class Limbs(NamedTuple):
    """Parts of the tree that are pruned as one task, in the cache and with their own matrices."""

    of_node: np.ndarray
    order: np.ndarray  # the nodes, limb by limb, children first
    links: list[tuple[int, int]]  # each limb with those that need its messages
    work: float  # of them all

    @property
    def n_limbs(self) -> int:
        return int(self.of_node[-1]) + 1


def cut_limbs(traversal: Traversal, rows: BlockRows) -> Limbs:
    """In layers from the tips up, so that the limbs of a layer can be pruned side by side."""
    n_tips, n_nodes = traversal.n_tips, len(traversal.branches)
    costs = np.where(traversal.branches == NONE, _JOIN * rows.n_rows, rows.n_rows + _TRANSITION)
    costs[:n_tips] = _TRANSITION
    total = float(costs.sum())
    if total < LEAST_TO_CUT:
        return Limbs(np.zeros(n_nodes, np.intp), np.arange(n_nodes), [], total)

    largest, loads = min(LARGEST_LIMB, 0.5 * total), costs.tolist()
    layers, parents = [0] * n_nodes, [NONE] * n_nodes
    for node, pair in enumerate(traversal.children[n_tips:].tolist(), n_tips):
        children = [child for child in pair if child != NONE]
        layer = max(layers[child] for child in children)
        loads[node] += sum(loads[child] for child in children if child < n_tips)
        below = sum(loads[c] for c in children if c >= n_tips and layers[c] == layer)
        is_full = below > 0 and loads[node] + below > largest
        layers[node], loads[node] = layer + is_full, loads[node] + below * (not is_full)
        for child in children:
            parents[child] = node

    tops: list[list[int]] = [[] for _ in range(layers[-1] + 1)]
    for node in range(n_tips, n_nodes):
        if parents[node] == NONE or layers[parents[node]] > layers[node]:
            tops[layers[node]].append(node)
    of_node, n_limbs = [NONE] * n_nodes, 0
    for own in tops:
        load = sum(loads[node] for node in own)
        # An even number, for the commonest numbers of cores.
        count = 1 if load < LEAST_TO_CUT / 2 else min(2 * ceil(load / largest / 2), len(own))
        bins = [(0.0, limb) for limb in range(n_limbs, n_limbs + count)]
        for node in sorted(own, key=lambda node: -loads[node]):
            filled, of_node[node] = bins[0]
            heapreplace(bins, (filled + loads[node], of_node[node]))
        n_limbs += count
    links = {(of_node[node], parents[node]) for own in tops[:-1] for node in own}
    for node in reversed(range(n_nodes)):
        if of_node[node] == NONE:
            of_node[node] = of_node[parents[node]]
    order = np.argsort(of_node, kind="stable")
    return Limbs(np.array(of_node), order, sorted({(a, of_node[b]) for a, b in links}), total)


class TipSums(NamedTuple):
    """The tip rows that are sums of rows of a transition matrix, as lists of states."""

    firsts: np.ndarray  # (n_tips + 1,), the number of each tip's first sum
    starts: np.ndarray  # (total + 1,), each sum's place in `states`, tip by tip
    states: np.ndarray


def tip_sums(rows: BlockRows, compatible: np.ndarray, space: StateSpace) -> TipSums:
    n_observable = compatible.shape[1]
    needed = rows.ambiguous
    if space.n_states != n_observable:
        # With hidden states, a plain code too stands for several.
        compatible = np.vstack([np.eye(n_observable, dtype=bool), compatible])
        needed = np.hstack([np.ones((len(needed), n_observable), dtype=bool), needed])
    members = compatible[:, space.shown][np.nonzero(needed)[1]]
    starts = np.concatenate([[0], members.sum(axis=1).cumsum()])
    firsts = np.concatenate([[0], needed.sum(axis=1).cumsum()])
    return TipSums(firsts, starts.astype(np.intc), np.nonzero(members)[1].astype(np.intc))
