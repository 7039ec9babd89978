"""Reading one transition matrix from a table of text."""

import re
from typing import NamedTuple

import numpy as np

from .errors import InputError
from .limits import check_limit
from .messages import at_line, counted, excerpt
from .names import QUOTED, unquoted
from .text import parse_number

MAX_STATES = 64
_MAX_CHARACTERS = 1_000_000
_SLACK = (1e-3, 0.05)  # the least and the most by which rounding may move the sum of a row


class LabelledMatrix(NamedTuple):
    labels: tuple[str, ...]
    rows: np.ndarray  # each sums to 1
    rounding: float  # the furthest that a row as written was from that


def read_matrix(text: str, source: str) -> LabelledMatrix:
    """Cells are parted by spaces, tabs or commas. Rows and columns may have labels."""
    check_limit(source, len(text), _MAX_CHARACTERS, "characters")
    lines = [
        (at_line(source, index), cells)
        for index, line in enumerate(text.split("\n"))
        if not line.lstrip().startswith(("#", "*")) and (cells := _cells(line))
    ]
    if not lines:
        raise InputError(f"{source}: the file holds no matrix.")
    header: list[str] = []
    if len(lines) > 1 and _is_header(lines[0][1], lines[1][1], len(lines) - 1):
        header = lines.pop(0)[1]
    n = len(lines)
    check_limit(source, n, MAX_STATES, "rows")
    if n < 2:
        raise InputError(
            f"{source}: a transition matrix has at least 2 rows, each on its own line."
        )
    has_labels = all(parse_number(cells[0]) is None for _, cells in lines) or (
        all(len(cells) == n + 1 for _, cells in lines)
        and (bool(header) or [cells[0] for _, cells in lines] == [*map(str, range(1, n + 1))])
    )
    rows = np.array([_row(place, cells[has_labels:], n) for place, cells in lines])
    labels = [cells[0] for _, cells in lines] if has_labels else header[-n:]
    if header and len(header) not in (n, n + 1):
        raise InputError(f"{source}: there are {len(header)} column labels for {n} columns.")
    if header and header[-n:] != labels and sorted(header[-n:]) == sorted(labels):
        rows = rows[:, [header[-n:].index(label) for label in labels]]

    sums = rows.sum(axis=1)
    slack = _rounding([cell for _, cells in lines for cell in cells[has_labels:]], n)
    worst = int(np.abs(sums - 1).argmax())
    if abs(sums[worst] - 1) > slack:
        hint = "Give probabilities of change, with a row for each ancestral state."
        if np.abs(rows.sum(axis=0) - 1).max() <= slack:
            hint = "The columns do, so transpose the matrix: a row is an ancestral state."
        raise InputError(f"{lines[worst][0]}: the row sums to {sums[worst]:g}, not 1. {hint}")
    names = tuple(labels or map(str, range(1, n + 1)))
    return LabelledMatrix(names, rows / sums[:, None], float(abs(sums[worst] - 1)))


def _cells(line: str) -> list[str]:
    """Brackets are passed over, so a matrix printed by R or NumPy can be read."""
    line = re.sub(r"\[(\d+),\]|\[,(\d+)\]", r"'[\1\2]'", line)
    cells = map(unquoted, re.findall(rf"{QUOTED}|[^\s,;\[\]]+", line))
    return [cell for cell in cells if cell]


def _is_header(first: list[str], second: list[str], n_others: int) -> bool:
    numbers = [parse_number(cell) for cell in first]
    if all(number is None for number in numbers):
        return True
    # Columns may be numbered, from 0 or 1.
    counts = ([*range(n_others)], [*range(1, n_others + 1)])
    return n_others > 1 and numbers[-n_others:] in counts and len(second) - n_others in (0, 1)


def _row(place: str, cells: list[str], n: int) -> list[float]:
    row = []
    for cell in cells:
        number = parse_number(cell)
        if number is None:
            raise InputError(f"{place}: {excerpt(cell)} is not a number.")
        row.append(number)
    if len(row) != n:
        raise InputError(
            f"{place}: found {counted(len(row), 'number')}, but the matrix has {n} rows and must "
            "be square. Write decimal points, not commas."
        )
    if min(row) < 0:
        raise InputError(
            f"{place}: {min(row):g} is not a probability. Give transition probabilities, not rates."
        )
    return row


def _rounding(cells: list[str], n: int) -> float:
    """How far a row's sum could be from 1 for its rounding alone.

    Small cells are passed over, since they have more decimals where significant digits are kept.
    """
    large = [cell for cell in cells if (parse_number(cell) or 0) >= 0.1]
    decimals = max((len(re.split("[eE]", cell)[0].partition(".")[2]) for cell in large), default=2)
    return float(np.clip(0.51 * n * 10.0**-decimals, *_SLACK))
