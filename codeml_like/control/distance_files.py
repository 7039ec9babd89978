"""The files on amino acids that aaDist and aaRatefile ask for."""

import os
import re
from pathlib import Path

import numpy as np

from ..data.dat_files import read_triangle
from ..data.errors import InputError
from ..data.genetic_code import AMINO_ACIDS
from ..data.limits import MAX_CONTROL_BYTES
from ..data.messages import Warn, at_line, quoted
from ..data.text import read_text
from .paths import NamedFile, input_file
from .syntax import Settings

DISTANCE_FILES = ("grantham.dat", "miyata.dat", *(f"g1974{letter}.dat" for letter in "cpva"))
CLASS_FILE = "OmegaAA.dat"
_DEFAULT_RATE_FILE = "jones.dat"
_MOST_CLASSES = 64  # as in codeml, a count out of range asks for a class for every pair


def rate_file(settings: Settings, base: Path) -> NamedFile:
    named = input_file(settings, "aaRatefile", base)
    return named or NamedFile(_DEFAULT_RATE_FILE, base / _DEFAULT_RATE_FILE)


def matrix_files(settings: Settings, base: Path, has_amino_acids: bool) -> list[Path]:
    """Every file on amino acids that a run may read."""
    fixed = [base / name for name in (*DISTANCE_FILES, CLASS_FILE)]
    return [*fixed, *[rate_file(settings, base).path] * has_amino_acids]


def read_distances(base: Path, number: int) -> np.ndarray:
    """The (20, 20) distances of aaDist = `number`, of either sign, over the largest of them."""
    name = DISTANCE_FILES[abs(number) - 1]
    if not os.path.exists(base / name):
        raise InputError(
            f"{name}: aaDist = {number} reads amino-acid distances from this file, which is not "
            f"in {base.absolute()}. Copy it there from PAML's dat folder."
        )
    text = read_text(base / name, name, MAX_CONTROL_BYTES, errors="replace")
    distances = read_triangle(text, name)[0]
    return distances / distances.max()


def read_pair_classes(base: Path, warn: Warn) -> np.ndarray | None:
    """The (20, 20) class numbers of aaDist = 7, or None if every pair is to have its own."""
    name = CLASS_FILE
    if not os.path.exists(base / name):
        warn(
            f"{name} is not in {base.absolute()}, so with aaDist = 7 every pair of amino acids "
            "has its own omega, as in codeml."
        )
        return None
    text = read_text(base / name, name, MAX_CONTROL_BYTES, errors="replace")
    lines = ((at_line(name, i), line) for i, line in enumerate(text.split("\n")) if line.strip())
    place, line = next(lines, (name, ""))
    count = re.match(r"\s*(-?[0-9]{1,9})(\s|$)", line)
    if not count:
        raise InputError(f"{place}: the file must start with the number of classes of omega.")
    if not 1 <= int(count[1]) <= _MOST_CLASSES:
        return None
    classes = np.zeros((len(AMINO_ACIDS),) * 2, dtype=np.intp)
    for number in range(1, int(count[1])):
        place, line = next(lines, (f"{name}, at its end", ""))
        label, colon, pairs = line.partition(":")
        if not colon or label.strip() != str(number):
            raise InputError(
                f"{place}: of {count[1]} classes, class {number} should come here, as in "
                f"'{number}: RH RK DE'. Class 0 takes the pairs that are not listed."
            )
        words = re.findall(r"[^\s,]{1,2}", re.split(r"//|[*#]", pairs)[0])
        if not words:
            raise InputError(f"{place}: class {number} lists no pair of amino acids.")
        for word in words:
            first, second = (AMINO_ACIDS.find(letter) for letter in word.upper().ljust(2)[:2])
            if min(first, second) < 0 or first == second:
                raise InputError(f"{place}: {quoted(word)} is not a pair of amino acids, like RK.")
            if classes[first, second]:
                raise InputError(f"{place}: the pair {word} is listed twice.")
            classes[first, second] = classes[second, first] = number
    return classes
