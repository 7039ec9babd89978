"""Reading back the files that a run wrote beside its outfile."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..data.errors import InputError
from ..data.messages import at_line
from ..data.text import read_text
from .cells import text_of_cell
from .json_file import check_format
from .options import SUFFIXES

_REMEDY = "Name the outfile of a finished run of pycodeml, or the .json file beside it."
_WHOLE_NUMBERS = ("dataset", "tree", "site", "column", "best_class")
_TEXTS = ("model", "method", "residue")


def outfile_of(path: str | os.PathLike[str]) -> Path:
    """The outfile of the run that wrote `path`: the outfile itself, or a file beside it."""
    name = os.fspath(path)
    if os.path.isfile(f"{name}.json"):
        return Path(name)
    return Path(next((name.removesuffix(end) for end in SUFFIXES if name.endswith(end)), name))


def read_result(
    path: str | os.PathLike[str], object_hook: Callable[[dict], Any] | None = None
) -> dict[str, Any]:
    """A run's JSON, from the path of that file or of the outfile."""
    source = f"{outfile_of(path)}.json"
    if not os.path.exists(source) and os.path.exists(path):
        raise InputError(f"{path} is not a result, for there is no {source}. {_REMEDY}")
    text = read_text(Path(source), source)
    try:
        result = json.loads(text, object_hook=object_hook)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not complete JSON ({error}). {_REMEDY}") from None
    if not isinstance(result, dict) or not isinstance(result.get("format"), int):
        raise InputError(f"{source} is not a result. {_REMEDY}")
    check_format(result, source)
    if not isinstance(result.get("datasets"), list):
        raise InputError(f"{source} is not a result, for it has no datasets. {_REMEDY}")
    return result


def site_rows(
    path: str | os.PathLike[str], is_wanted: Callable[[list[str]], bool] = lambda _: True
) -> Iterator[dict[str, Any]]:
    """Of the run's .sites.tsv, if it has one. An empty cell is None.

    `is_wanted` sees a row's cells as text, and so can skip it cheaply.
    """
    source = f"{outfile_of(path)}.sites.tsv"
    if not os.path.exists(source):
        return
    index = 0
    try:
        with open(source, encoding="utf-8") as file:
            names = file.readline().rstrip("\n").split("\t")
            readers = [_reader(name) for name in names]
            for index, line in enumerate(file, 1):  # noqa: B007
                cells = line.rstrip("\n").split("\t")
                if is_wanted(cells):
                    columns = zip(names, readers, cells, strict=True)
                    yield {name: read(cell) if cell else None for name, read, cell in columns}
    except OSError as error:
        raise InputError(f"{source}: cannot be read: {error.strerror}.") from None
    except ValueError, IndexError:
        raise InputError(
            f"{at_line(source, index)}: this is not a row as pycodeml writes it. Repeat the run."
        ) from None


def _reader(column: str) -> Callable[[str], Any]:
    if column == "class_probabilities":
        return lambda cell: [float(share) for share in cell.split(";")]
    if column == "foreground":
        return text_of_cell
    if column in _WHOLE_NUMBERS:
        return int
    return str if column in _TEXTS else _number_or_text


def _number_or_text(cell: str) -> float | str:
    """Later versions may add columns of either kind."""
    try:
        return float(cell)
    except ValueError:
        return cell
