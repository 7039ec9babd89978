"""Writing and reading the tables of a batch. docs/batches.md describes them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from .. import __version__
from ..data.errors import InputError
from ..data.messages import at_line
from ..data.text import read_text
from .batch_rows import JobRows, Row
from .cells import name_cell, text_of_cell
from .files import write_files
from .json_file import FORMAT, check_format

SUMMARY, SITES, ABOUT = "summary.tsv", "sites.tsv", "batch.json"
TABLES = (SUMMARY, SITES)
TEXT_COLUMNS = ("job", "foreground", "doubt", "message", "result")
SUMMARY_COLUMNS = (
    "job status dataset tree foreground null alternative lnL_null lnL_alternative statistic df "
    "p_value q_value prd p_load p_bootstrap converged n_sequences n_sites tree_length omega "
    "omega_share n_selected_sites estimates_null estimates_alternative doubt warnings message "
    "result"
).split()
_SITE_COLUMNS = (
    "job dataset tree foreground model method site column residue probability q_value"
).split()
_SIX_DECIMALS = ("lnL_null", "lnL_alternative", "statistic")
_NUMBERS = (*_SIX_DECIMALS, "p_value", "q_value", "prd")


def write_tables(
    folder: Path, jobs: Callable[[], Iterable[JobRows]], n_jobs: int, is_whole: bool
) -> None:
    """`jobs` is called once for each table."""

    def summary() -> Iterator[Row]:
        for rows in jobs():
            yield from rows.summary

    def sites() -> Iterator[Row]:
        for rows in jobs():
            for site, tests in rows.sites:
                q_values = [test["q_value"] for test in tests if "q_value" in test]
                yield site | {"q_value": max(q_values, default=None)}

    about = {"format": FORMAT, "version": __version__, "jobs": n_jobs, "all_shards": is_whole}
    contents: dict[str, Iterable[str]] = {
        SITES: _lines(_SITE_COLUMNS, sites()),
        ABOUT: [json.dumps(about), "\n"],
        SUMMARY: _lines(SUMMARY_COLUMNS, summary()),
    }
    write_files((folder / name, content) for name, content in contents.items())


def _lines(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    yield "\t".join(columns) + "\n"
    for row in rows:
        yield "\t".join(_cell(column, row.get(column)) for column in columns) + "\n"


def _cell(column: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return format(value, ".6f" if column in _SIX_DECIMALS else ".6g")
    return name_cell(value) if column in TEXT_COLUMNS else str(value)


def read_about(folder: Path) -> dict[str, Any]:
    path = folder / ABOUT
    if not path.is_file():
        raise InputError(
            f"{folder} is not the folder of a finished batch, for it has no {ABOUT}. If the batch "
            "was interrupted, repeat its command."
        )
    try:
        about = json.loads(read_text(path, str(path)))
        check_format(about, str(path))
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged. Repeat the batch's command.") from None
    return about


def read_summary(folder: Path) -> list[dict[str, str]]:
    """Every cell as text."""
    read_about(folder)
    source = str(folder / SUMMARY)
    header, *lines = read_text(folder / SUMMARY, source).rstrip("\n").split("\n")
    columns, rows = header.split("\t"), []
    for index, line in enumerate(lines, 1):
        try:
            row = dict(zip(columns, line.split("\t"), strict=True))
            for name in _NUMBERS:
                float(row.get(name) or 0)
        except ValueError:
            raise InputError(
                f"{at_line(source, index)}: this is not a row as pycodeml writes it. Repeat the "
                "batch's command, which writes the table anew."
            ) from None
        rows.append(row | {name: text_of_cell(row[name]) for name in TEXT_COLUMNS if name in row})
    return rows
