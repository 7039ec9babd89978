"""Every triplet of alignment characters as one number, so that tables can answer for it."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from .bases import MEANINGS
from .genetic_code import BASES, GeneticCode, genetic_code

_SYMBOLS = "".join(sorted(MEANINGS))  # so that numbers and spellings sort alike
_N_SYMBOLS = len(_SYMBOLS)
_N_TRIPLETS = _N_SYMBOLS**3
_SYMBOL_NUMBERS = bytes.maketrans(_SYMBOLS.encode(), bytes(range(_N_SYMBOLS)))
_BASE_SETS = np.array([[base in MEANINGS[symbol] for base in BASES] for symbol in _SYMBOLS])
_SYMBOLS_IN = np.indices((_N_SYMBOLS,) * 3).reshape(3, -1).T  # (n_triplets, 3)
_SPELLINGS = np.array(list(_SYMBOLS)).take(_SYMBOLS_IN).view("U3").ravel()
_IS_PLAIN = (_BASE_SETS.sum(axis=1) == 1)[_SYMBOLS_IN].all(axis=1)
_CHUNK = 1 << 18

UNKNOWN = _SYMBOLS.index("?") * (_N_SYMBOLS**2 + _N_SYMBOLS + 1)  # the number of ???


class Triplets(NamedTuple):
    """The distinct triplets of an alignment, in ASCII order."""

    numbers: np.ndarray  # (n_triplets,)
    spellings: tuple[str, ...]
    base_sets: np.ndarray  # (n_triplets, 3, 4) bool

    @property
    def are_plain(self) -> np.ndarray:
        return _IS_PLAIN.take(self.numbers)

    @property
    def are_blank(self) -> np.ndarray:
        return np.asarray(self.base_sets.all(axis=(1, 2)))

    def compatible(self, code: GeneticCode) -> np.ndarray:
        """(n_triplets, n_states), the sense codons that each triplet may be."""
        return _compatible(code.number).take(self.numbers, axis=0)

    def are_stops(self, code: GeneticCode) -> np.ndarray:
        """Whether each triplet can be nothing but a stop, like TAA or TAR."""
        return np.asarray(~self.compatible(code).any(axis=1))

    def spread(self, values: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """For each entry of `numbers`, its triplet's entry in `values`."""
        table = np.zeros(_N_TRIPLETS, dtype=values.dtype)
        table[self.numbers] = values
        result = np.empty(numbers.size, dtype=values.dtype)
        for chunk, indices in _chunks(numbers):
            result[chunk] = table.take(indices)
        return result.reshape(numbers.shape)


@cache
def _compatible(code_number: int) -> np.ndarray:
    first, second, third = (_BASE_SETS[:, own] for own in genetic_code(code_number).bases.T)
    table = first[:, None, None] & second[:, None] & third
    return np.ascontiguousarray(table.reshape(_N_TRIPLETS, -1))


def _chunks(numbers: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """NumPy widens indices to 8 bytes each, which is affordable only a piece at a time."""
    flat = numbers.reshape(-1)
    for start in range(0, len(flat), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        yield chunk, flat[chunk]


def to_triplets(characters: np.ndarray) -> np.ndarray:
    """(n_sequences, n_columns // 3) uint16. Columns after the last whole triplet are left out."""
    n_sequences, n_sites = characters.shape[0], characters.shape[1] // 3
    numbers = np.empty((n_sequences, n_sites), dtype=np.uint16)
    step = _CHUNK // (n_sites + 1) + 1
    for start in range(0, n_sequences, step):
        text = characters[start : start + step, : 3 * n_sites].tobytes()
        symbols = np.frombuffer(text.translate(_SYMBOL_NUMBERS), np.uint8).astype(np.uint16)
        rows = numbers[start : start + step].reshape(-1)
        rows[:] = (symbols[::3] * _N_SYMBOLS + symbols[1::3]) * _N_SYMBOLS + symbols[2::3]
    return numbers


def distinct_triplets(numbers: np.ndarray) -> Triplets:
    is_present = np.zeros(_N_TRIPLETS, dtype=bool)
    for _, indices in _chunks(numbers):
        is_present.put(indices, True)
    present = is_present.nonzero()[0]
    base_sets = _BASE_SETS.take(_SYMBOLS_IN[present], axis=0)
    return Triplets(present, tuple(_SPELLINGS.take(present).tolist()), base_sets)
