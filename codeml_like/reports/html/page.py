"""What a page is made of. All text here is plain; the template escapes it."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

lazy from matplotlib.figure import Figure

from ...data.messages import printable
from ..conclusions import Finding

MOST_ROWS = 5_000


class Row(NamedTuple):
    cells: Sequence[str]
    tone: str = ""  # as of a Finding
    link: str = ""  # of the first cell


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    numeric: Sequence[int]  # the columns that hold numbers
    rows: list[Row]
    note: str = ""


class Chart(NamedTuple):
    name: str  # for its file
    title: str
    figure: "Figure"
    caption: str


class Section(NamedTuple):
    title: str
    blocks: Sequence[Finding | Table | Chart | str]


class Page(NamedTuple):
    title: str
    subtitles: Sequence[str]
    sections: list[Section]


def tables(
    title: str,
    header: Sequence[str],
    rows: Iterable[Row],
    note: str = "",
    *,
    n_rows: int | None = None,
    most: int = MOST_ROWS,
    rest_in: str = "the JSON file",
) -> list[Table]:
    """One table without its empty columns, or none if it has no rows.

    A heading that starts with # is over numbers. `n_rows` saves counting very many.
    """
    remaining = iter(rows)
    shown = list(islice(remaining, most))
    if not shown:
        return []
    n_rows = n_rows or len(shown) + sum(1 for _ in remaining)
    if n_rows > len(shown):
        note += f" Only the first {len(shown):,} of {n_rows:,} rows are here; see {rest_in}."
    kept = [i for i in range(len(header)) if any(row.cells[i] for row in shown)]
    shown = [Row([printable(cells[i]) for i in kept], tone, link) for cells, tone, link in shown]
    numeric = [place for place, i in enumerate(kept) if header[i].startswith("#")]
    return [Table(title, [header[i].lstrip("#") for i in kept], numeric, shown, note.strip())]
