"""Sites along the gene, numbered as the columns of the user's alignment."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...analyses.results import STRONG_SUPPORT
from ...data.messages import listed, printable
from ..conclusions import CONFIDENT, Evidence, Fields, key_of
from ..stored import site_rows
from ..text import number
from .drawing import BLUE, GREY, INK, SKY, VERMILION, new_figure
from .page import Chart, Row, Table, tables

_MOST_MODELS = 3
_MOST_BARS = 1500
_MOST_LABELS = 30
_TRACKS = {
    "p_selected": "P(\u03c9 > 1)",
    "mean_omega": "Mean \u03c9",
    "p_switching": "P(switching)",
    "mean_synonymous": "Synonymous rate",
    "last_class": "P(last class)",
}


def site_blocks(path: str, dataset_number: int, evidence: Evidence) -> list[Chart | Table | str]:
    fits = _mixtures(evidence)
    rows_of = _read(path, dataset_number, fits[:_MOST_MODELS])
    blocks: list[Chart | Table | str] = []
    for fit, rows in zip(fits, rows_of, strict=False):
        name, doubt = evidence.name(fit), evidence.site_doubt(fit)
        if rows:
            blocks.append(_chart(name, rows, doubt))
        elif fit.get("selected_sites"):
            blocks.append(f"The sites of {name} are not drawn, for want of the .sites.tsv file.")
        blocks += _table(name, fit, rows, doubt)
    if others := [evidence.name(fit) for fit in fits[_MOST_MODELS:]]:
        blocks.append(f"Not drawn, but in the .sites.tsv file: {listed(others)}.")
    return blocks


def _mixtures(evidence: Evidence) -> list[Fields]:
    """The fits with classes of sites, other than mere nulls. The most telling come first."""
    fits = [
        f for f in evidence.fits.values() if len(f.get("site_classes", {}).get("weights", ())) > 1
    ]
    fits = evidence.without_nulls(fits)
    fits.sort(key=lambda fit: (evidence.site_doubt(fit) is not None, fit["AIC"]))
    return fits


def _read(path: str, dataset_number: int, fits: Sequence[Fields]) -> list[list[Fields]]:
    def start(model: str, tree: int, foreground: str | None) -> tuple[str, ...]:
        return str(dataset_number), str(tree), model, printable(foreground or "").lstrip("'")

    rows_of: dict[tuple, list[Fields]] = {start(*key_of(fit)): [] for fit in fits}
    if fits:
        for row in site_rows(path, lambda cells: (*cells[:3], cells[3].lstrip("'")) in rows_of):
            row["last_class"] = row.pop("class_probabilities")[-1]
            rows_of[start(*key_of(row))].append(row)
    return list(rows_of.values())


def _tracks(rows: Sequence[Fields]) -> dict[str, np.ndarray]:
    tracks = {c: np.array([row[c] for row in rows]) for c in _TRACKS if rows[0].get(c) is not None}
    if "mean_synonymous" in tracks and np.ptp(tracks["mean_synonymous"]) < 1e-4:
        del tracks["mean_synonymous"]
    if len(tracks) > 1:
        del tracks["last_class"]
    return tracks


def _chart(name: str, rows: Sequence[Fields], doubt: str | None) -> Chart:
    columns, tracks = np.array([row["column"] for row in rows]), _tracks(rows)
    is_selected = (tracks.get("p_selected", 0 * columns) > CONFIDENT) & (doubt is None)
    figure = new_figure(0.7 + 1.25 * len(tracks))
    panels = figure.subplots(len(tracks), sharex=True, squeeze=False)[:, 0]
    for axes, (track, heights) in zip(panels, tracks.items(), strict=True):
        window = bars(axes, columns, heights, SKY if doubt is None else GREY, columns.max())
        bars(axes, columns[is_selected], heights[is_selected], VERMILION, columns.max())
        is_mean = track.startswith("mean")
        axes.set(ylabel=_TRACKS[track], ylim=(0, None if is_mean else 1.03))
        if is_mean or track == "p_selected":
            axes.axhline(1 if is_mean else CONFIDENT, color=INK, lw=0.6, ls=(0, (4, 3)))
    if is_selected.sum() <= _MOST_LABELS:
        _name_sites(figure, list(compress(rows, is_selected)), columns.max())
    panels[-1].set_xlabel("Codon column of the alignment file")
    caption = f"Posteriors by {rows[0]['method']}."
    if "p_selected" in tracks and doubt:
        caption += f" No site is called selected, because {doubt}."
    elif "p_selected" in tracks:
        caption += f" Orange sites are selected, with a probability above {CONFIDENT} (dashed)."
    if "last_class" in tracks:
        caption += " In a clade model, the last class is the one whose omega differs by clade."
    if window > 1:
        caption += f" Each bar is the highest of {window} neighbouring columns."
    return Chart(f"sites {name}", f"Sites under {name}", figure, caption)


def bars(axes: Axes, columns: np.ndarray, heights: np.ndarray, colour: str, length: int) -> int:
    """Returns how many columns share a bar."""
    window = -(-int(length) // _MOST_BARS)
    tops = np.zeros(int(length) // window + 1)
    np.maximum.at(tops, (columns - 1) // window, heights)
    filled = np.flatnonzero(tops)
    places = np.repeat(filled * window + (window + 1) / 2, 3)
    ends = np.outer(tops[filled], [0, 1, np.nan]).ravel()
    width = np.clip(450 * window / length, 0.8 if colour in (VERMILION, BLUE) else 0.4, 6)
    axes.plot(places, ends, color=colour, lw=width, solid_capstyle="butt")
    axes.set_xlim(0.5 - length / 200, length * 1.005 + 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return window


def _name_sites(figure: Figure, rows: Sequence[Fields], length: int) -> None:
    """Labels that would touch are moved apart."""
    gap = length / 62
    offsets = gap * np.arange(len(rows))
    columns = np.array([row["column"] for row in rows]) - offsets
    pushed = np.maximum.accumulate(columns) + np.minimum.accumulate(columns[::-1])[::-1]
    places = np.clip(pushed / 2, 0, length - gap * (len(rows) - 1)) + offsets
    for row, place in zip(rows, places, strict=True):
        figure.axes[0].annotate(
            f"{row['column']}{row['residue']}",
            (row["column"], 1.02),
            (place, 1.17),
            rotation=90,
            size=7.5,
            ha="center",
            va="bottom",
            arrowprops={"arrowstyle": "-", "color": GREY, "lw": 0.5, "relpos": (0.5, 0)}
            | {"shrinkA": 0, "shrinkB": 0, "patchA": None},
        )


def _table(name: str, fit: Fields, rows: Sequence[Fields], doubt: str | None) -> list[Table]:
    omegas = {row["column"]: row["mean_omega"] for row in rows}

    def lines() -> Iterator[Row]:
        for site in fit.get("selected_sites", ()):
            factor, branch = site.get("bayes_factor"), site.get("branch")
            has_support = site["method"] == "NEB" and (factor or 0) > STRONG_SUPPORT
            if site["probability"] > CONFIDENT or has_support:
                cells = (
                    str(site["column"]),
                    str(site["site"]) * is_renumbered,
                    site["residue"],
                    branch or "",
                    f"{site['probability']:.3f}",
                    number(factor),
                    "" if branch else number(omegas.get(site["column"])),
                )
                yield Row(cells)

    is_renumbered = any(site["site"] != site["column"] for site in fit.get("selected_sites", ()))
    header = ["#Column", "#Site in PAML's files", "Residue", "Branch", "#P(\u03c9 > 1)"]
    header += ("#Bayes factor", "#Mean \u03c9")
    note = "The residue is that of the first sequence."
    if doubt:
        note += f" These are not called selected, because {doubt}."
    title = f"{'Candidate' if doubt else 'Selected'} sites under {name}"
    return tables(title, header, lines(), note, rest_in="the .sites.tsv file")
