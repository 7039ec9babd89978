"""The commands, comments and words of a NEXUS file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .errors import InputError
from .messages import at_offset
from .names import QUOTED, unquoted

_SPECIAL = re.compile(r"""[;\['"]""")
_QUOTED = re.compile(QUOTED)
_BRACKET = re.compile(r"[\[\]]")
_KEYWORD = re.compile(r"\s*(?:#nexus\s*)?(\S*)", re.IGNORECASE)
_WORD = re.compile(rf"{QUOTED}|[=,]|[^\s=,]+")


class Command(NamedTuple):
    """The text between two semicolons. Offsets into `body`, plus `start`, are the file's."""

    block: str  # lower case
    keyword: str  # lower case
    start: int
    body: str  # what follows the keyword, with comments blanked out

    @property
    def words(self) -> list[str]:
        return [unquoted(word) for word in _WORD.findall(self.body)]


def commands(text: str, source: str) -> Iterator[Command]:
    block = ""
    for start, statement in _statements(text, source):
        match = _KEYWORD.match(statement)
        assert match is not None  # the pattern can match nothing
        command = Command(block, match[1].lower(), start + match.end(), statement[match.end() :])
        if command.keyword == "begin":
            block = command.body.strip().lower()
        elif command.keyword in ("end", "endblock"):
            block = ""
        else:
            yield command


def _statements(text: str, source: str) -> Iterator[tuple[int, str]]:
    start = kept = position = 0
    pieces: list[str] = []
    while match := _SPECIAL.search(text, position):
        here, position = match.span()
        if match[0] == ";":
            yield start, "".join([*pieces, text[kept:here]])
            start = kept = position
            pieces = []
        elif match[0] == "[":
            position = _comment_end(text, here, source)
            blank = "\n".join(" " * len(line) for line in text[here:position].split("\n"))
            pieces += [text[kept:here], blank]
            kept = position
        elif not text[here - 1 : here].isalnum() and (quotation := _QUOTED.match(text, here)):
            position = quotation.end()
    yield start, "".join([*pieces, text[kept:]])


def _comment_end(text: str, start: int, source: str) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "[" else -1
        if depth == 0:
            return bracket.end()
    raise InputError(f"{at_offset(source, text, start)}: this comment's '[' needs a closing ']'.")
