"""The syntax of one Newick tree: brackets, names, lengths and labels."""

import re
from collections.abc import Container

from .errors import InputError
from .limits import MAX_LABEL, MAX_TREE_NODES, check_limit
from .messages import at_offset, excerpt
from .names import QUOTED, unquoted
from .text import NUMBER

COMMENT = r"\[[^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*\]"
_AFTER_GAP = r"(?<![^\s(),\]])"  # a quote inside a word, as in 5'UTR, opens nothing

# Punctuation of the tree, or a stretch in which punctuation means nothing.
_STRUCTURE = re.compile(rf"{COMMENT}|\{{[^{{}}()]*\}}|{_AFTER_GAP}(?:{QUOTED})|[(),;\[]")
# One item of what follows a name or a closing bracket.
_ITEM = re.compile(
    rf"(?P<sign>[:#$])\s*(?:{COMMENT}\s*)*(?P<number>{NUMBER})?|(?P<comment>{COMMENT})"
    rf"|\{{(?P<set>[^{{}}]*)\}}|(?P<quoted>{QUOTED})|[^\s:#$\[{{'\"]+|\S"
)
_NAME_ENDS = ":#${[@"
_LONGEST_ODD_NAME = 1000  # of those that hold such signs; it bounds the search for their end
_ITEM_STARTS = _NAME_ENDS + "'\"=<>"


class Node:
    """A node as written. Its length and labels belong to the branch above it."""

    __slots__ = (
        "age",
        "branch_label",
        "branch_set",
        "children",
        "clade_label",
        "is_quoted",
        "length",
        "name",
        "offset",
        "parent",
    )

    def __init__(self, parent: Node | None, offset: int) -> None:
        self.parent = parent
        self.offset = offset  # in the file, for messages
        self.children: list[Node] = []
        self.name = ""  # of a tip
        self.is_quoted = False
        self.length: float | None = None
        self.branch_label: float | None = None  # after #
        self.clade_label: float | None = None  # after $
        self.age: float | None = None  # after @ or =
        self.branch_set = ""  # HyPhy's {name}
        if parent is not None:
            parent.children.append(self)


class _NodeError(Exception):
    """A fault in the text of one node."""


def parse_newick(
    text: str, start: int, source: str, names: Container[str]
) -> tuple[list[Node], int]:
    """The nodes, in pre-order, of the tree whose `(` is at `start`, and the offset after it.

    A tip that is one of `names` needs no quotes, even if it holds `:` or `#`.
    """
    nodes = [Node(None, start)]
    parent = nodes[0]
    closed = None  # the inner node whose `)` came last, while its own text is awaited
    position = start + 1
    try:
        for match in _STRUCTURE.finditer(text, position):
            mark = match[0]
            if len(mark) > 1:
                continue
            written = text[position : match.start()]
            if mark == "[":
                raise _NodeError("a comment's '[' has no closing ']'")
            if mark == ";":
                break
            if mark == "(":
                if closed or _skip_comments(written):
                    raise _NodeError(f"expected a comma before {excerpt(text[match.start() :])}")
                parent = Node(parent, match.start())
                nodes.append(parent)
            elif closed:
                _annotate(closed, written)
            else:
                nodes.append(Node(parent, match.start() - len(written.lstrip())))
                _read_tip(nodes[-1], written, names)
                _refuse_decimal_comma(nodes[-1], text, names)
            position = match.end()
            closed = parent if mark == ")" else None
            if closed:
                if closed.parent is None:
                    return nodes, _finish_root(closed, text, position)
                parent = closed.parent
            if len(nodes) > MAX_TREE_NODES:
                check_limit(source, len(nodes), MAX_TREE_NODES, "tree nodes")
        position = parent.offset
        raise _NodeError(f"the bracket at {excerpt(text[position:])} is never closed")
    except _NodeError as error:
        position = len(text) - len(text[position:].lstrip())
        column = position - text.rfind("\n", 0, position)
        raise InputError(
            f"{at_offset(source, text, position)}, column {column}: {error}."
        ) from None


def _skip_comments(written: str) -> str:
    written = written.strip()
    while written.startswith("[") and (item := _ITEM.match(written)) and item["comment"]:
        written = written[item.end() :].lstrip()
    return written


def _finish_root(root: Node, text: str, start: int) -> int:
    """Read the root's own text, which ends with its line if the semicolon is missing."""
    following = next((m for m in _STRUCTURE.finditer(text, start) if len(m[0]) == 1), None)
    mark, end = (following[0], following.start()) if following else ("", len(text))
    written, _, later_lines = text[start:end].partition("\n")
    if mark in (",", ")") and not later_lines.strip():
        raise _NodeError(f"the brackets are all closed, but {mark!r} follows. Check that they pair")
    if mark == ";" and later_lines.lstrip()[:1] in ":#$":
        _annotate(root, text[start:end])
        return end + 1
    _annotate(root, written)
    return start + len(written)


def _read_tip(tip: Node, written: str, names: Container[str]) -> None:
    written = _skip_comments(written)
    item = _ITEM.match(written) if written.startswith(("'", '"')) else None
    if item and item["quoted"]:
        tip.is_quoted = True
        tip.name, rest = unquoted(item[0]), written[item.end() :]
        if tip.name not in names:
            # Tree editors put the quotes around a name and its label together.
            labelled = re.fullmatch(r"(.*?\S) ?((?:[#$] ?[0-9]+|\{\w+\}))", tip.name)
            if labelled:
                tip.name, rest = labelled[1], f"{labelled[2]} {rest}"
    else:
        end = _name_end(written, names)
        tip.name, rest = written[:end].rstrip(), written[end:]
    if not tip.name:
        raise _NodeError("a tip has no name. Look for a stray comma or an empty pair of brackets")
    _annotate(tip, rest)


def _name_end(written: str, names: Container[str]) -> int:
    if written in names:
        return len(written)
    ends = [end for end in map(written.find, (*_NAME_ENDS, "'#", "'$", '"#', '"$')) if end >= 0]
    first = min(ends, default=len(written))
    for end in range(min(len(written), _LONGEST_ODD_NAME) - 1, first, -1):
        if written[end] in _ITEM_STARTS and written[:end].rstrip() in names:
            return end
    return first


def _refuse_decimal_comma(tip: Node, text: str, names: Container[str]) -> None:
    """In `a:0,25` the digits after the comma would pass for another tip."""
    if tip.name[0].isdigit() and tip.length is None and tip.name not in names:
        before = re.search(r":\s*-?[0-9]+,$", text[max(0, tip.offset - 20) : tip.offset])
        if before and re.fullmatch(NUMBER, tip.name):
            length = excerpt(before[0][1:] + tip.name)
            raise _NodeError(f"the length {length} has a decimal comma. Write it with a point")


def _annotate(node: Node, written: str) -> None:
    """Take the length, labels and age. Support values, node names and comments are passed over."""
    if "@" in written or "=" in written:
        age = re.search(rf"(?:^|[\s'\"\d])[@=]\s*({NUMBER})", re.sub(COMMENT, "", written))
        node.age = float(age[1]) if age else node.age
    for item in _ITEM.finditer(written):
        if item["sign"]:
            _set_number(node, item, written)
        elif item["set"] is not None:
            if node.branch_set:
                raise _NodeError(f"{excerpt(written)} puts one branch in two sets. Keep one")
            node.branch_set = item["set"].strip()
        elif item["quoted"]:
            _annotate(node, " ".join(re.findall(r"[#$] ?[0-9][0-9.]*|\{\w+\}", item[0])))
        elif item["comment"] and ("#" in item[0] or "$" in item[0]):
            # FigTree moves the text of a node into a comment, where colours have a # as well.
            pattern = r"""(?:^\[|(?:label|name)="?[\w./]* ?) *([#$] ?[0-9]+)["\s]*[,\]]"""
            _annotate(node, " ".join(re.findall(pattern, item[0])))
        elif item[0] == "{":
            raise _NodeError(f"the '{{' in {excerpt(written)} has no closing '}}'")


def _set_number(node: Node, item: re.Match[str], written: str) -> None:
    sign, following = item["sign"], written[item.end() : item.end() + 1].strip()
    is_length = sign == ":"
    may_follow = _ITEM_STARTS if is_length else _ITEM_STARTS + "/"  # as in #1/95, with support
    if not item["number"] or following not in may_follow:
        expected = "a branch length" if is_length else "a label's number"
        raise _NodeError(f"expected {expected} after the {sign!r} in {excerpt(written)}")
    value = float(item["number"])
    attribute = {":": "length", "#": "branch_label", "$": "clade_label"}[sign]
    earlier = getattr(node, attribute)
    if earlier is not None and (is_length or earlier != value):
        raise _NodeError(f"{excerpt(written)} has {sign!r} twice. Is a comma missing? Keep one")
    if is_length and abs(value) == float("inf"):
        raise _NodeError(f"the length in {excerpt(written)} is too large")
    if not is_length and not 0 <= value <= MAX_LABEL:
        raise _NodeError(f"the label in {excerpt(written)} must be from 0 to {MAX_LABEL}")
    setattr(node, attribute, value)
