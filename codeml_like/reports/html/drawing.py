"""The look that all figures share, and their files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from ...data.messages import printable

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, SKY, ORANGE, VERMILION = "#0072b2", "#56b4e9", "#e69f00", "#d55e00"
INK, GREY, PALE = "#1f2933", "#9aa5b1", "#e4e7eb"
WIDTH = 9.0  # inches
MAKER = "pycodeml report"
_LONGEST_LABEL = 40
_STYLE = {
    "text.parse_math": False,  # a $ in a name is no formula
    "svg.fonttype": "none",
    "svg.hashsalt": MAKER,
    "pdf.fonttype": 42,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.titlesize": 9,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), GREY),
}


@contextmanager
def house_style() -> Iterator[None]:
    """Whatever the user's matplotlibrc says."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        yield


def new_figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def panel_grid(count: int) -> tuple[Figure, list[Axes]]:
    """For histograms, up to three abreast."""
    n_columns = min(count, 3)
    n_rows = -(-count // n_columns)
    figure = new_figure(2.2 * n_rows)
    panels = [figure.add_subplot(n_rows, n_columns, place + 1) for place in range(count)]
    for axes in panels:
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure, panels


def label(name: str) -> str:
    text = printable(name)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "\u2026"


def plain_ticks(axis: Axis) -> None:
    """For a logarithmic axis, whose own labels are formulas."""
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def figure_bytes(figure: Figure, file_format: str) -> bytes:
    """Without a date, so that the same results give the same file."""
    file = io.BytesIO()
    undated = {"Date" if file_format == "svg" else "CreationDate": None}
    figure.savefig(file, format=file_format, metadata={"Creator": MAKER, **undated})
    return file.getvalue()
