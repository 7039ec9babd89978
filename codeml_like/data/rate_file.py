"""The matrix and frequencies of an amino-acid model, as PAML and other programs save them."""

import re

import numpy as np

from .dat_files import read_triangle
from .errors import InputError
from .genetic_code import AMINO_ACIDS
from .messages import Warn
from .text import parse_number

_SIZE = len(AMINO_ACIDS)
_BELOW = np.tril_indices(_SIZE, -1)
_AS_IN_CODEML = 1e-5  # frequencies whose sum is this near to 1 are used as they stand
_ROUNDING = 0.02


def read_rate_file(text: str, source: str, warn: Warn) -> tuple[np.ndarray, np.ndarray]:
    """The exchangeabilities along the lower triangle, and the numbers that follow the matrix."""
    lines = _without_remarks(text, source)
    matrix, rest = read_triangle("\n".join(lines), source)
    numbers = np.concatenate([matrix[_BELOW], rest])
    widths = [len(line.split()) for line in lines if line.strip()]

    # Read as codeml reads them, these three layouts would give another matrix without a word.
    rows, columns = np.tril_indices(_SIZE)
    if widths[:_SIZE] == [_SIZE] * _SIZE or len(numbers) in (_SIZE**2, _SIZE**2 + _SIZE):
        square, rest = np.split(numbers, [_SIZE**2])
        if len(square) == _SIZE**2 and np.allclose(matrix := square.reshape(_SIZE, -1), matrix.T):
            warn(f"{source}: this was read as a full symmetric matrix.")
            return matrix[_BELOW], rest
        raise InputError(
            f"{source}: this looks like a full matrix, but it is not symmetric. Give the "
            "exchangeabilities, which are the rates divided by the frequencies of their targets."
        )
    if len(numbers) >= len(rows) and not numbers[: len(rows)][rows == columns].any():
        warn(f"{source}: this was read as a triangle that includes its diagonal.")
        return numbers[: len(rows)][rows != columns], numbers[len(rows) :]
    if widths[: _SIZE - 1] == list(range(_SIZE - 1, 0, -1)):
        warn(f"{source}: this was read as an upper triangle.")
        matrix.T[np.triu_indices(_SIZE, 1)] = matrix[_BELOW]
    return matrix[_BELOW], rest


def _without_remarks(text: str, source: str) -> list[str]:
    """Titles and comments are blanked, so that lines keep their numbers."""
    lines = [re.split(r"#|//|/\*|\[", line)[0] for line in text.split("\n")]
    for index, line in enumerate(lines):
        if line.strip() and parse_number(re.split(r"[\s,;]", line.strip())[0]) is not None:
            break
        lines[index] = ""
    filled = [line for line in lines if line.strip()][:2]
    if len(filled) == 2 and re.fullmatch(r"\s*\d+,\d+\s*", filled[0]) and "." not in filled[1]:
        raise InputError(f"{source}: write decimal points, not commas.")
    return [line.replace(",", " ") for line in lines]


def checked_frequencies(numbers: np.ndarray, source: str, warn: Warn) -> np.ndarray:
    """From the numbers that follow the matrix. They may be rounded, or percentages."""
    frequencies, total = numbers[:_SIZE], numbers[:_SIZE].sum()
    remedy = "Correct the file, or use the alignment's frequencies with model = 3."
    if len(frequencies) < _SIZE:
        raise InputError(
            f"{source}: {len(frequencies)} frequencies follow the matrix, not {_SIZE}. {remedy}"
        )
    if frequencies.min() < 0 or min(abs(total - 1), abs(total / 100 - 1)) > _ROUNDING:
        raise InputError(
            f"{source}: the {_SIZE} numbers after the matrix are no frequencies: they add up to "
            f"{total:g}, and the least is {frequencies.min():g}. {remedy}"
        )
    if abs(total - 1) <= _AS_IN_CODEML:
        return frequencies
    warn(f"{source}: the frequencies add up to {total:g}, and were divided by that.")
    return frequencies / total
