"""Text built as arrays of ASCII, for tables with a cell for every node and site."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

_CELLS_AT_ONCE = 1 << 18


def spelt(words: Iterable[str]) -> np.ndarray:
    """Words of one length, as an array that is indexed to look them up."""
    return np.array([word.encode() for word in words])


def decimals(probabilities: np.ndarray) -> np.ndarray:
    """To three places."""
    return _thousandths().take((probabilities * 1000 + 0.5).astype(np.intp), mode="clip")


@cache
def _thousandths() -> np.ndarray:
    return spelt(f"{count / 1000:.3f}" for count in range(1001))


def cells(*pieces: np.ndarray | bytes) -> np.ndarray:
    """The pieces side by side, element by element."""
    arrays = [np.asarray(piece) for piece in pieces if not isinstance(piece, bytes) or piece]
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    joined = np.empty(shape, [(f"f{i}", array.dtype) for i, array in enumerate(arrays)])
    for i, array in enumerate(arrays):
        joined[f"f{i}"] = array
    return joined.view(f"S{joined.itemsize}")


def lines(table: np.ndarray) -> list[str]:
    """Each row of cells as one string."""
    text, width = table.tobytes().decode(), table.shape[1] * table.itemsize
    return [text[start : start + width] for start in range(0, len(text), width)]


def in_groups(words: np.ndarray, size: int) -> str:
    """With a blank after each whole group."""
    whole = len(words) - len(words) % size
    groups = np.ascontiguousarray(words[:whole]).view(f"S{size * words.itemsize}")
    return (cells(groups, b" ").tobytes() + words[whole:].tobytes()).decode()


def chunks(n_rows: int, n_columns: int) -> Iterator[np.ndarray]:
    """The numbers of the rows, a few at a time."""
    size = max(_CELLS_AT_ONCE // n_columns, 1)
    return (np.arange(start, min(start + size, n_rows)) for start in range(0, n_rows, size))
