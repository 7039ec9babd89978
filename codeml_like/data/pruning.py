"""Reducing a tree to the tips that have sequences, by the rules of codeml's `maintree`."""

from collections.abc import Container

from .messages import Warn, listed, quoted
from .newick_parser import Node


def prune(
    nodes: list[Node], kept: Container[Node], labels: dict[Node, int], place: str, warn: Warn
) -> Node:
    """Remove other tips and all nodes with one child, in place, and return the root.

    An unrooted tree stays unrooted. Joined branches add their lengths, and keep a label only
    if they agree on it: anything else would test a hypothesis that the user did not state.
    """
    was_unrooted = next(len(node.children) for node in nodes if len(node.children) != 1) > 2
    lost: list[str] = []

    def lose_label(node: Node) -> None:
        if labels[node]:
            lost.append(f"#{labels[node]} {whereabouts[node]}")

    def join(upper: Node, lower: Node) -> None:
        if upper.length is not None and lower.length is not None:
            lower.length += upper.length
        elif lower.length is None:
            lower.length = upper.length
        if labels[upper] != labels[lower]:
            lose_label(upper)
            lose_label(lower)
            labels[lower] = 0

    whereabouts = _whereabouts(nodes) if any(labels.values()) else {}
    remains: dict[Node, Node] = {}  # what stands in each surviving node's place
    stem = _stem(nodes, kept)
    for node in reversed(nodes):
        node.children = [remains[child] for child in node.children if child in remains]
        if len(node.children) == 1:
            remains[node] = node.children[0]
            if node not in stem:
                join(node, remains[node])
        elif node.children or node in kept:
            remains[node] = node
        if node.parent is not None and (node in stem or node not in remains):
            lose_label(node)

    root = remains[nodes[0]]
    if was_unrooted and len(root.children) == 2:
        first, second = root.children
        if first.children or second.children:
            root, sibling = (first, second) if first.children else (second, first)
            join(root, sibling)
            root.children.append(sibling)
    if lost:
        warn(
            f"{place}: labels were dropped from branches that were pruned, or joined to a branch "
            f"with another label: {listed(lost)}. Check that the labels left are those you mean."
        )
    return root


def _stem(nodes: list[Node], kept: Container[Node]) -> set[Node]:
    """The nodes that have every kept tip below them."""
    n_kept = {node: int(node in kept) for node in nodes}
    for node in reversed(nodes):
        if node.parent is not None:
            n_kept[node.parent] += n_kept[node]
    return {node for node in nodes if n_kept[node] == n_kept[nodes[0]]}


def _whereabouts(nodes: list[Node]) -> dict[Node, str]:
    """Words that lead the user to each branch of the tree as written."""
    first_tip: dict[Node, str] = {}
    words = {}
    for node in reversed(nodes):
        if node.children:
            first_tip[node] = first_tip[node.children[0]]
            ends = dict.fromkeys([first_tip[node], first_tip[node.children[-1]]])
            words[node] = f"above {' and '.join(ends)}"
        else:
            first_tip[node] = quoted(node.name)
            words[node] = f"on {first_tip[node]}"
    return words
