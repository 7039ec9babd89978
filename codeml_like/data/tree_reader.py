"""Reading tree files, in whichever format the text shows."""

import re
from collections.abc import Sequence

import numpy as np

from .errors import InputError
from .messages import Warn, at_line, at_offset, counted, excerpt
from .newick_parser import COMMENT, Node, parse_newick
from .text import first_content, is_count, is_nexus
from .tree import Tree
from .tree_labels import resolve_labels
from .tree_tips import match_tips

# What matters between trees: a tree's start, a header, or PAML's mark for the start of notes.
_LANDMARK = re.compile(
    rf"{COMMENT}|^[ \t]*[#*].*|(?P<tree>\()|^[ \t]*(?P<notes>/)"
    r"|^[ \t]*(?:[0-9]{1,9}[ \t]+)?(?P<count>[0-9]{1,9})(?=[ \t]*(?:$|[(\[/*]))",
    re.MULTILINE,
)


def has_nexus_tree(text: str) -> bool:
    """Whether the text, such as that of an alignment, is NEXUS with a tree in it."""
    if not is_nexus(text):
        return False
    from .nexus_trees import has_tree

    return has_tree(text)


def read_trees(
    text: str, source: str, names: Sequence[str], warn: Warn, block: int = 0
) -> list[Tree]:
    """The trees of a Newick or NEXUS file, with `names` as their tips.

    Under `ndata = n separate_trees` each data set has a header and trees of its own, and
    `block` says which to read, from 0.
    """
    known = {*names, *(name.split()[0] for name in names if name.strip())}
    trees = []
    line, counted_to = 0, 0
    for nodes in _parse_block(text, source, known, block, warn):
        line += text.count("\n", counted_to, nodes[0].offset)
        counted_to = nodes[0].offset
        trees.append(_build_tree(nodes, names, source, at_line(source, line), warn))
    return trees


def read_tip_names(text: str, source: str) -> tuple[str, ...]:
    """Those of the first tree, for when there is no alignment to give the names."""
    nodes = _parse_block(text, source, set(), 0, lambda _: None)[0]
    names = tuple(dict.fromkeys(node.name for node in nodes if not node.children))
    return tuple(sorted(names, key=int)) if all(map(is_count, names)) else names


def _parse_block(
    text: str, source: str, known: set[str], block: int, warn: Warn
) -> list[list[Node]]:
    if is_nexus(text):
        from .nexus_trees import parse_nexus_trees

        blocks = parse_nexus_trees(text, source, known)
    else:
        blocks = _parse_blocks(text, source, known, block, warn)
    if not blocks:
        raise InputError(
            f"{source}: the file holds no tree. Expected Newick, such as ((A, B), C, D); "
            "or NEXUS with a TREES block."
        )
    if block >= len(blocks):
        raise InputError(
            f"{source}: there are no trees for data set {block + 1}. With separate_trees, the "
            "trees of each data set follow a line with the numbers of tips and of trees."
        )
    return blocks[block]


def _parse_blocks(
    text: str, source: str, known: set[str], wanted: int, warn: Warn
) -> list[list[list[Node]]]:
    """The trees under each header, as far as block `wanted`. There need be no header."""
    blocks: list[list[list[Node]]] = []
    trees: list[list[Node]] = []
    declared = None
    position, line = first_content(text)
    if line.lstrip().startswith(">"):
        raise InputError(f"{source}: {excerpt(line)} starts a FASTA alignment, not a tree.")
    while landmark := _LANDMARK.search(text, position):
        position = landmark.end()
        if landmark["notes"] and trees:
            break
        if landmark["count"]:
            if trees:
                if len(blocks) == wanted:
                    break
                blocks.append(trees)
            trees, declared = [], int(landmark["count"])
        elif landmark["tree"]:
            start = landmark.start()
            if _in_sentence(text, start):
                position = _line_end(text, start)
                continue
            if trees and len(trees) == declared:
                if len(blocks) < wanted:
                    continue
                warn(
                    f"{at_offset(source, text, start)}: this tree and any after it were not "
                    f"read, because the header declares {counted(len(trees), 'tree')}."
                )
                break
            nodes, position = parse_newick(text, start, source, known)
            trees.append(nodes)
            position = _after_remark(text, position)
    if declared is not None and 0 < len(trees) < declared:
        warn(f"{source}: the header declares {declared} trees, but there are {len(trees)}.")
    return [*blocks, trees] if trees else blocks


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _in_sentence(text: str, bracket: int) -> bool:
    """Whether a bracket belongs to a note, and not to a tree with perhaps a short title."""
    before = text[max(0, bracket - 200) : bracket].rpartition("\n")[2].strip()
    if not before.strip("0123456789 \t") or before[-1] in ";=]:)":
        return False
    rest = text[bracket : _line_end(text, bracket)].rstrip()
    return not rest.endswith(";") and rest.count("(") == rest.count(")") and "((" not in rest


def _after_remark(text: str, position: int) -> int:
    """Skip the rest of a tree's line, unless another tree is on it."""
    rest = text[position : position + 200].lstrip("; \t")
    return position if rest.startswith(("(", "[")) else _line_end(text, position)


def _build_tree(
    nodes: list[Node], names: Sequence[str], source: str, place: str, warn: Warn
) -> Tree:
    tips = [node for node in nodes if not node.children]
    numbers = match_tips(tips, names, place)
    tip_names = tuple(tip.name for tip in sorted(numbers, key=numbers.__getitem__))
    labels = resolve_labels(nodes, place, warn)
    if len(tips) > len(names) or any(len(node.children) == 1 for node in nodes):
        from .pruning import prune

        nodes = _in_preorder(prune(nodes, numbers, labels, place, warn))

    inner = [node for node in nodes if node.children]
    ages = np.array([node.age for node in inner], dtype=float)
    numbers |= {node: number for number, node in enumerate(inner, start=len(names))}
    above = {child: numbers[node] for node in nodes for child in node.children}
    branches = nodes[1:]
    lengths = np.array([node.length for node in branches], dtype=float)
    return Tree(
        source,
        len(names),
        parents=np.array([above[node] for node in branches]),
        children=np.array([numbers[node] for node in branches]),
        labels=np.array([labels[node] for node in branches]),
        lengths=None if np.isnan(lengths).all() else lengths,
        tip_names=tip_names,
        ages=None if np.isnan(ages).all() else ages,
    )


def _in_preorder(root: Node) -> list[Node]:
    nodes, waiting = [], [root]
    while waiting:
        nodes.append(waiting.pop())
        waiting += reversed(nodes[-1].children)
    return nodes
