"""PAML's .dat files: the lower triangle of a matrix over amino acids, and then free text."""

import numpy as np

from .errors import InputError
from .genetic_code import AMINO_ACIDS
from .messages import at_line, quoted
from .text import parse_number

_SIZE = len(AMINO_ACIDS)
_N_PAIRS = _SIZE * (_SIZE - 1) // 2
_LARGEST = 1e12
_LAYOUT = (
    f"The file must start with the {_N_PAIRS} numbers below the diagonal of a matrix over the "
    f"amino acids {AMINO_ACIDS}, row by row."
)


def read_triangle(text: str, source: str) -> tuple[np.ndarray, np.ndarray]:
    """The symmetric matrix with zeros on its diagonal, and the numbers between it and the notes."""
    numbers: list[float] = []
    words = (
        (index, word)
        for index, line in enumerate(text.split("\n"))
        for word in line.replace(";", " ").split()
    )
    for index, word in words:
        number = parse_number(word)
        if len(numbers) < _N_PAIRS and (number is None or not 0 <= number <= _LARGEST):
            raise InputError(
                f"{at_line(source, index)}: {quoted(word)} stands where number {len(numbers) + 1} "
                f"should be, between 0 and {_LARGEST:g}. {_LAYOUT}"
            )
        if number is None:
            break
        numbers.append(number)
    if len(numbers) < _N_PAIRS:
        raise InputError(f"{source}: the file ends after {len(numbers)} numbers. {_LAYOUT}")
    matrix = np.zeros((_SIZE, _SIZE))
    matrix[np.tril_indices(_SIZE, -1)] = numbers[:_N_PAIRS]
    if not matrix.any():
        raise InputError(f"{source}: all {_N_PAIRS} numbers of the matrix are 0.")
    return matrix + matrix.T, np.array(numbers[_N_PAIRS:])
