"""Pieces of the readers' errors and warnings."""

from collections.abc import Callable, Sequence

Warn = Callable[[str], None]

MOST_LISTED = 8
_LONGEST_QUOTE = 150


def at_line(source: str, index: int) -> str:
    """The place of the line that has `index`, counted from 0."""
    return f"{source}, line {index + 1}"


def at_offset(source: str, text: str, offset: int) -> str:
    return at_line(source, text.count("\n", 0, offset))


def quoted(text: str, longest: int = _LONGEST_QUOTE) -> str:
    """The user's text, shortened, with anything invisible spelt out."""
    return repr(text if len(text) <= longest else text[:longest] + "...")


def printable(text: str) -> str:
    """A user's text with control characters spelt out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def excerpt(text: str) -> str:
    return quoted(text.strip(), 30)


def listed(items: Sequence[str]) -> str:
    """The first few items, and a count of the others."""
    shown = ", ".join(items[:MOST_LISTED])
    return shown if len(items) <= MOST_LISTED else f"{shown} and {len(items) - MOST_LISTED} more"


def listed_names(names: Sequence[str]) -> str:
    return listed([quoted(name) for name in names])


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
