"""Pairing the tips of a tree with the sequences of an alignment."""

from collections.abc import Sequence

from .errors import InputError
from .messages import listed_names, quoted
from .names import match_names, suggestion
from .newick_parser import Node
from .text import is_count


def match_tips(tips: list[Node], names: Sequence[str], place: str) -> dict[Node, int]:
    """The row of each tip that has a sequence. Tips given by number get its name."""
    by_name = match_names([tip.name for tip in tips], names)
    by_number = [
        int(tip.name) - 1 if _is_row_number(tip, len(names)) else row
        for tip, row in zip(tips, by_name, strict=True)
    ]
    rows = by_name
    # Numbers cannot be trusted in a tree made for other sequences, so they allow no extra tips.
    if by_number != by_name and len(tips) == len(names) and _covers(by_number, len(names)):
        if _covers(by_name, len(names)):
            tip = next(t for t, a, b in zip(tips, by_name, by_number, strict=True) if a != b)
            raise InputError(
                f"{place}: the tip {tip.name} is ambiguous: it is the name of one sequence and "
                "the row number of another. Put the tips in single quotes if they are names, or "
                "give the sequences names that are not numbers."
            )
        rows = by_number
        for tip in tips:
            if _is_row_number(tip, len(names)):
                tip.name = names[int(tip.name) - 1]
    if not _covers(rows, len(names)):
        numbered = len(set(by_number)) > len(set(by_name))
        raise InputError(f"{place}: {_mismatch(tips, by_number if numbered else rows, names)}")
    return {tip: row for tip, row in zip(tips, rows, strict=True) if row is not None}


def _is_row_number(tip: Node, n_sequences: int) -> bool:
    return not tip.is_quoted and is_count(tip.name) and 1 <= int(tip.name) <= n_sequences


def _covers(rows: list[int | None], n_sequences: int) -> bool:
    """Whether every sequence has exactly one tip."""
    found = [row for row in rows if row is not None]
    return len(found) == len(set(found)) == n_sequences


def _mismatch(tips: list[Node], rows: list[int | None], names: Sequence[str]) -> str:
    seen = set()
    for row in rows:
        if row is not None and row in seen:
            return f"sequence {quoted(names[row])} is at two tips. Keep only one of them."
        seen.add(row)
    missing = [name for row, name in enumerate(names) if row not in seen]
    unknown = [tip.name for tip, row in zip(tips, rows, strict=True) if row is None]
    if not missing:
        return (
            f"the tree has {len(tips)} tips for {len(names)} sequences, and gives tips by number. "
            f"Write names instead, or remove {listed_names(unknown)}."
        )
    problem = f"the tree has no tip for {listed_names(missing)}."
    if not unknown:
        return f"{problem} Add each such sequence to the tree, or remove it from the alignment."
    return (
        f"{problem} The alignment has no sequence for {listed_names(unknown)}. "
        f"Names must be spelt alike in both files.{suggestion(missing[0], unknown)}"
    )
