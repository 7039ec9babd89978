"""Reading a table of amino-acid fitnesses, one row per site."""

import re
lazy import csv

import numpy as np

from .errors import InputError
from .genetic_code import AMINO_ACID_NAMES, AMINO_ACIDS
from .limits import MAX_COLUMNS, check_limit
from .messages import at_line, excerpt, listed
from .text import parse_number

_LARGEST = 1e6
_LETTERS = {
    spelling.upper(): letter
    for letter, name in zip(AMINO_ACIDS, AMINO_ACID_NAMES, strict=True)
    for spelling in (letter, name)
}


def read_fitnesses(text: str, source: str) -> np.ndarray:
    """(n_sites, 20) in the order of AMINO_ACIDS, from the columns headed by amino acids."""
    lines = [(i, line) for i, line in enumerate(text.split("\n")) if line.strip(' \t,;"')]
    lines = [(i, line) for i, line in lines if not line.lstrip(' "').startswith("#")]
    check_limit(source, len(lines), MAX_COLUMNS // 3, "rows")
    # A title may stand above the header.
    start = max(range(min(len(lines), 20)), key=lambda i: len(_named(lines[i][1])), default=0)
    index, header = lines[start] if lines else (0, "")
    absent = [letter for letter in AMINO_ACIDS if letter not in _named(header)]
    if absent:
        raise InputError(
            f"{at_line(source, index)}: the header has no column for {listed(absent)}. It must "
            "name all 20 amino acids, as A, R, ... or Ala, Arg, ..."
        )
    separator = next((mark for mark in "\t;," if mark in header), None)
    names = [_LETTERS.get(cell.upper()) for cell in _cells(header, separator)]
    for letter in AMINO_ACIDS:
        if names.count(letter) != 1:
            raise InputError(f"{at_line(source, index)}: {letter} must head exactly one column.")
    columns = [names.index(letter) for letter in AMINO_ACIDS]

    rows = []
    for index, line in lines[start + 1 :]:
        cells, place = _cells(line, separator), at_line(source, index)
        if len(cells) != len(names):
            raise InputError(f"{place}: there are {len(cells)} cells under {len(names)} headings.")
        rows.append([_number(cells[column], place) for column in columns])
    if not rows:
        raise InputError(f"{source}: there is no row of fitnesses under the header.")
    return np.array(rows)


def _named(line: str) -> set[str]:
    return {_LETTERS[word] for word in re.findall(r"\w+", line.upper()) if word in _LETTERS}


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in line.split()]
    line = line.rstrip(f" {separator}")
    try:
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in row]


def _number(cell: str, place: str) -> float:
    # Fitnesses are small, so a comma in a cell can only be a decimal one.
    number = parse_number(cell.replace(",", "."))
    if number is None or abs(number) > _LARGEST:
        raise InputError(f"{place}: {excerpt(cell)} is not a fitness, such as -2.5.")
    return number
