"""Tables with a row for each of very many pairs, formatted by a kernel."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from ..engine import _formatting
from .byte_tables import chunks

_FIELD = re.compile(r"%(\d{0,2})(?:\.(\d{1,2})f|d|(s))")


def long_table(
    form: str, columns: Sequence[np.ndarray], labels: Sequence[str] = (), missing: str = "nan"
) -> Iterator[str]:
    """`form` for each row, some thousands at a time. Its fields are like %7.4f, %3d and %s.

    The column of a %s holds indices into `labels`. `missing` stands for what is not finite.
    """
    literals, fields = _parsed(form)
    assert len(fields) == len(columns)
    words = [word.encode("utf-8", "surrogatepass") for word in (*labels, *literals, missing)]
    text = np.frombuffer(b"".join(words) + b" ", dtype=np.uint8)
    starts = np.cumsum([0, *map(len, words)], dtype=np.intp)
    for rows in chunks(len(columns[0]), len(columns)):
        some = slice(rows[0], rows[-1] + 1)
        values = np.array([column[some] for column in columns], dtype=float)
        yield _formatting.format_rows(values, fields, text, starts, len(labels))


@cache
def _parsed(form: str) -> tuple[list[str], np.ndarray]:
    fields = [
        (int(width or 0), -1 if is_label else int(decimals or 0))
        for width, decimals, is_label in _FIELD.findall(form)
    ]
    return _FIELD.split(form)[::4], np.array(fields, dtype=np.intp)
