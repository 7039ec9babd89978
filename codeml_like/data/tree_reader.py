"""Reading tree files, in whichever format the text shows."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from .errors import InputError
from .messages import Warn, at_line, counted, excerpt, listed_names
from .newick_parser import COMMENT, Node, parse_newick
from .text import first_content, is_count, is_nexus
from .tree import Tree
from .tree_labels import resolve_labels
from .tree_tips import match_tips
lazy from .nexus_trees import has_tree, parse_nexus_trees
lazy from .pruning import prune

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
    return has_tree(text)


class WrittenTree(NamedTuple):
    """A tree before it is matched with sequences."""

    source: str
    place: str
    nodes: list[Node]  # in pre-order


def read_tip_names(text: str, source: str) -> tuple[str, ...]:
    """Those of the first tree, for when there is no alignment to give the names."""
    return tip_names(parse_trees(text, source, (), lambda _: None)[0][0])


def tip_names(written: WrittenTree) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(node.name for node in written.nodes if not node.children))
    return tuple(sorted(names, key=int)) if all(map(is_count, names)) else names


def parse_trees(
    text: str, source: str, names: Collection[str], warn: Warn, count: int = 1
) -> list[list[WrittenTree]]:
    """The trees of each of `count` data sets: those under a header of its own, or one each.

    `names` are of all their sequences, and show where a name with odd signs in it ends.
    """
    known = {*names, *(name.split()[0] for name in names if name.strip())}
    place = _line_finder(text, source)
    found: Iterable[list[list[Node]]]
    if is_nexus(text):
        found = parse_nexus_trees(text, source, known)
    else:
        found = _parse_blocks(text, source, known, place, warn)
    blocks = [
        [WrittenTree(source, place(nodes[0].offset), nodes) for nodes in block]
        for block in islice(found, count)
    ]
    if not blocks:
        raise InputError(
            f"{source}: the file holds no tree. Expected Newick, such as ((A, B), C, D); "
            "or NEXUS with a TREES block."
        )
    if len(blocks) == 1 and len(blocks[0]) == count:
        return [[tree] for tree in blocks[0]]
    if len(blocks) < count:
        raise InputError(
            f"{source}: there are no trees for data set {len(blocks) + 1}. With separate_trees, "
            "the trees of each data set follow a line with the numbers of tips and of trees."
        )
    return blocks


def _line_finder(text: str, source: str) -> Callable[[int], str]:
    """Names the line of an offset, counting on from the last so that many trees stay cheap."""
    line, last = 0, 0

    def place(offset: int) -> str:
        nonlocal line, last
        line += text.count("\n", last, offset) - text.count("\n", offset, last)
        last = offset
        return at_line(source, line)

    return place


def _parse_blocks(
    text: str, source: str, known: set[str], place: Callable[[int], str], warn: Warn
) -> Iterator[list[list[Node]]]:
    """The trees under each header in turn. There need be no header."""
    trees: list[list[Node]] = []
    declared, is_full, has_trees = 0, False, False
    position, line = first_content(text)
    if line.lstrip().startswith(">"):
        raise InputError(f"{source}: {excerpt(line)} starts a FASTA alignment, not a tree.")

    def finished() -> Iterator[list[list[Node]]]:
        if 0 < len(trees) < declared:
            warn(f"{source}: the header declares {declared} trees, but there are {len(trees)}.")
        if trees and not is_full:
            yield trees

    while landmark := _LANDMARK.search(text, position):
        position = landmark.end()
        if landmark["notes"] and has_trees:
            break
        if landmark["count"]:
            yield from finished()
            trees, declared, is_full = [], int(landmark["count"]), False
        elif landmark["tree"] and not is_full:
            start = landmark.start()
            if _in_sentence(text, start):
                position = _line_end(text, start)
            elif trees and len(trees) == declared:
                warn(
                    f"{place(start)}: this tree and any after it were not read, because the "
                    f"header declares {counted(len(trees), 'tree')}."
                )
                yield trees
                is_full = True
            else:
                nodes, position = parse_newick(text, start, source, known)
                trees.append(nodes)
                position, has_trees = _after_remark(text, position), True
    yield from finished()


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


def build_tree(
    written: WrittenTree, names: Sequence[str], warn: Warn, is_main: bool = False
) -> Tree:
    """With `names` as its tips. A main tree is meant to have others, so they get no warning."""
    source, place, nodes = written.source, written.place, _copied(written.nodes)
    tips = [node for node in nodes if not node.children]
    numbers = match_tips(tips, names, place)
    spelt = tuple(tip.name for tip in sorted(numbers, key=numbers.__getitem__))
    labels = resolve_labels(nodes, place, warn)
    if len(tips) > len(names) or any(len(node.children) == 1 for node in nodes):
        extra = [] if is_main else [tip.name for tip in tips if tip not in numbers]
        if extra:
            warn(f"{place}: pruned the tips that have no sequence: {listed_names(extra)}.")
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
        tip_names=spelt,
        ages=None if np.isnan(ages).all() else ages,
    )


def _copied(nodes: list[Node]) -> list[Node]:
    """Matching and pruning change the nodes, which the next data set needs as written."""
    fields = [field for field in Node.__slots__ if field not in ("parent", "children")]
    copies: dict[Node | None, Node] = {}
    for node in nodes:
        copies[node] = copy = Node(copies.get(node.parent), node.offset)
        for field in fields:
            setattr(copy, field, getattr(node, field))
    return list(copies.values())


def _in_preorder(root: Node) -> list[Node]:
    nodes, waiting = [], [root]
    while waiting:
        nodes.append(waiting.pop())
        waiting += reversed(nodes[-1].children)
    return nodes
