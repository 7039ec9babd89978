"""The TREES blocks of a NEXUS file."""

import re
from collections.abc import Iterator

from .errors import InputError
from .messages import at_offset, excerpt
from .names import QUOTED
from .newick_parser import Node, parse_newick
from .nexus import Command, commands
from .text import is_count

_BEFORE_TREE = re.compile(rf"{QUOTED}|\(")


def has_tree(text: str) -> bool:
    return any(_is_tree(command) for command in commands(text, "the NEXUS file"))


def parse_nexus_trees(text: str, source: str, known: set[str]) -> list[list[list[Node]]]:
    """The nodes of every tree, with translated tips, as one block; no block if there is none."""
    trees = list(_trees(text, source, known))
    return [trees] if trees else []


def _is_tree(command: Command) -> bool:
    return command.block in ("trees", "tree") and command.keyword in ("tree", "utree", "tree*")


def _trees(text: str, source: str, known: set[str]) -> Iterator[list[Node]]:
    translation: dict[str, str] = {}
    for command in commands(text, source):
        if command.keyword == "taxlabels":
            # Without a table, a number counts the taxa of this file, unless it is one's name.
            taxa = command.words
            translation = {str(number): name for number, name in enumerate(taxa, start=1)}
            translation |= {name: name for name in taxa if is_count(name)}
        elif command.keyword == "translate":
            translation = _read_table(command, at_offset(source, text, command.start))
        elif _is_tree(command):
            bracket = next((m for m in _BEFORE_TREE.finditer(command.body) if m[0] == "("), None)
            if bracket is None:
                place = at_offset(source, text, command.start)
                raise InputError(f"{place}: expected a tree, as in 'TREE name = (A, B, C);'.")
            nodes, end = parse_newick(text, command.start + bracket.start(), source, known)
            if "(" in command.body[end - command.start :]:
                raise InputError(f"{at_offset(source, text, end)}: end this tree with ';'.")
            for node in nodes:
                if node.name in translation:
                    node.name, node.is_quoted = translation[node.name], True
            yield nodes


def _read_table(command: Command, place: str) -> dict[str, str]:
    words = [word for word in command.words if word != ","]
    table = dict(zip(words[::2], words[1::2], strict=False))
    if 2 * len(table) != len(words):
        raise InputError(
            f"{place}: the TRANSLATE table at {excerpt(command.body)} must pair each number, once, "
            "with one name. Put names that hold spaces in single quotes."
        )
    return table
