"""Rows of plain values that print as a table, in a terminal and in a notebook."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

lazy import pandas

from ..data.messages import counted, printable
from ..reports.text import table

Row = dict[str, Any]

_MOST_ROWS = 20
_LONGEST_CELL = 60


class Table(list[Row]):
    """A list of dictionaries with the same keys. Only the columns in `shown` are printed."""

    def __init__(self, rows: Iterable[Mapping[str, Any]] = (), shown: Sequence[str] = ()) -> None:
        rows = list(rows)
        self.columns = list(dict.fromkeys(key for row in rows for key in row) or shown)
        self.shown = [key for key in shown if key in self.columns] or self.columns
        super().__init__({key: row.get(key) for key in self.columns} for row in rows)

    def column(self, name: str) -> list[Any]:
        self._check([name])
        return [row[name] for row in self]

    def where(self, **values: Any) -> Table:
        """The rows that have all these values."""
        self._check(values)
        some = Table((r for r in self if all(r[k] == v for k, v in values.items())), self.shown)
        some.columns = self.columns
        return some

    def to_pandas(self) -> pandas.DataFrame:
        try:
            import pandas
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("to_pandas needs pandas: pip install pandas") from error
        return pandas.DataFrame(list(self), columns=self.columns)

    def __repr__(self) -> str:
        header, rows, numeric = self._cells()
        return "\n".join([*(table(header, rows, numeric) if rows else ()), *self._rest()])

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(repr(self))  # IPython would print any kind of list as a list

    def _repr_html_(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            sides = ("right" if i in numeric else "left" for i in range(len(cells)))
            tagged = (
                f'<{tag} style="text-align:{side}">{_markup(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
            return f"<tr>{''.join(tagged)}</tr>"

        header, rows, numeric = self._cells()
        body = "".join(line(cells, "td") for cells in rows)
        whole = f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"
        return whole * bool(rows) + "".join(f"<p>{text}</p>" for text in self._rest())

    def _check(self, names: Iterable[str]) -> None:
        for name in names:
            if self and name not in self.columns:
                raise KeyError(f"there is no column {name!r}, only {', '.join(self.columns)}")

    def _cells(self) -> tuple[list[str], list[list[str]], list[int]]:
        rows = self[:_MOST_ROWS]
        keys = [key for key in self.shown if any(row.get(key) is not None for row in self)]
        numeric = [i for i, k in enumerate(keys) if any(type(r[k]) in (int, float) for r in rows)]
        cells = [[_cell(key, row.get(key)) for key in keys] for row in rows]
        return list(map(printable, keys)), cells, numeric

    def _rest(self) -> list[str]:
        n_more = len(self) - _MOST_ROWS
        return [f"... and {counted(n_more, 'more row')}"] * (n_more > 0) if self else ["(no rows)"]


def _cell(key: str, value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if "lnL" in key or abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, list):
        value = ", ".join(_cell(key, x) for x in value[:_LONGEST_CELL])
    text = "" if value is None else printable(str(value))
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."


def _markup(text: str) -> str:
    """Notebooks read what lies between two dollar signs of one element as a formula."""
    return escape(printable(text)).replace("$", "<span>$</span>")


def flat(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """With the fields of an inner dictionary as `outer.inner`."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


class Page(NamedTuple):
    """Lines of text, tables under their titles, and warnings."""

    lines: Sequence[str]
    tables: Mapping[str, Table]
    warnings: Sequence[str] = ()

    def text(self) -> str:
        parts = ["\n".join(map(printable, self.lines))]
        parts += [f"{title}\n{rows!r}" for title, rows in self.tables.items() if rows]
        parts.append("\n".join(f"Warning: {printable(warning)}" for warning in self.warnings))
        return "\n\n".join(filter(None, parts))

    def html(self) -> str:
        parts = [f"<p><b>{'<br>'.join(map(_markup, self.lines))}</b></p>"]
        parts += [f"<p>{t}</p>{rows._repr_html_()}" for t, rows in self.tables.items() if rows]
        parts += [f"<p><b>Warning:</b> {_markup(warning)}</p>" for warning in self.warnings]
        return f"<div>{''.join(parts)}</div>"


class Printed:
    """Whatever has a page prints in both ways."""

    def _page(self) -> Page:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._page().text()

    def _repr_html_(self) -> str:
        return self._page().html()
