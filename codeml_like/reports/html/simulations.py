"""Real statistics against their distributions over simulated alignments."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..conclusions import CAUTION, Evidence, Fields
from ..text import number
from .drawing import BLUE, INK, SKY, VERMILION, label, new_figure, panel_grid
from .page import Chart, Row, Table, tables

_MOST_CONTRASTS = 12  # in a figure


def simulation_blocks(evidence: Evidence) -> list[Chart | Table]:
    loads, bootstraps = (evidence.dataset.get(k, []) for k in ("load", "parametric_bootstrap"))
    blocks: list[Chart | Table] = []
    if drawn := [e for e in loads if e["prd"] is not None and _values(e["pl"])]:
        blocks.append(_load_chart(evidence, drawn))
    blocks += _table("Phenomenological load", ("#PRD %", "#PL median", "#PL 95%"), evidence, loads)
    blocks += _realism(loads)
    if bootstraps:
        blocks.append(_bootstrap_chart(evidence, bootstraps))
    header = ("#2 \u0394lnL", "#Null median", "#Null 95%")
    return blocks + _table("Parametric bootstrap", header, evidence, bootstraps)


def _values(draws: Sequence[float | None]) -> list[float]:
    return [draw for draw in draws if draw is not None]


def _omitted(entries: Sequence[Fields]) -> str:
    return f" Only the first {_MOST_CONTRASTS} tests are drawn." * (len(entries) > _MOST_CONTRASTS)


def _load_chart(evidence: Evidence, loads: Sequence[Fields]) -> Chart:
    """As in figure 2 of Jones et al. (2018), on its side to make room for the names."""
    shown = loads[:_MOST_CONTRASTS]
    figure, places = new_figure(1.15 + 0.55 * len(shown)), np.arange(len(shown))
    axes = figure.subplots()
    axes.use_sticky_edges = False
    for place, entry in enumerate(shown):
        draws = np.array(_values(entry["pl"]))
        low, first, median, third = np.percentile(draws, (5, 25, 50, 75))
        high = entry["percentile_95"] or median
        axes.plot([low, high], [place] * 2, color=BLUE, lw=1, marker="|", ms=12)
        axes.barh(place, third - first, 0.5, first, color=SKY, ec=BLUE, zorder=2)
        axes.plot([median] * 2, [place - 0.25, place + 0.25], color=INK, lw=1.5)
        beyond = np.unique(draws[(draws < low) | (draws > high)].round(3))
        axes.plot(beyond, 0 * beyond + place, "o", color=BLUE, mfc="none", ms=4)
    real = [entry["prd"] for entry in shown]
    axes.plot(real, places, "D", color=VERMILION, mec="white", ms=10, label="real PRD")
    axes.plot([], [], "s", color=SKY, mec=BLUE, ms=9, label="PL, in simulated alignments")
    axes.set_yticks(places, [label(evidence.contrast(entry)) for entry in shown])
    axes.set(ylim=(len(shown) - 0.4, -0.6), xlabel="Reduction in deviance, %")
    figure.legend(loc="outside upper right", ncols=2)
    caption = (
        "PL is the gain in fit on alignments that were simulated without the tested process. Boxes "
        "hold half of them, and whiskers run from 5% to 95%. Load is a plausible explanation "
        "unless the diamond lies beyond the right whisker."
    )
    return Chart("load", "The real PRD against its load", figure, caption + _omitted(loads))


def null_histogram(axes: Axes, draws: Sequence[float | None], real: float, title: str) -> None:
    values = np.array(_values(draws))
    low, high = values.min(initial=real), values.max(initial=real)
    edges = np.linspace(low, max(high, low + 1e-3), 41)
    if isinstance(real, int):
        step = (high - low) // 40 + 1
        edges = np.arange(low - 0.5, high + step, step)
    axes.stairs(np.histogram(values, edges)[0], edges, fill=True, color=SKY)
    axes.axvline(real, color=VERMILION, lw=2)
    axes.set(xlabel=title, ylabel="Replicates")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))


def _bootstrap_chart(evidence: Evidence, entries: Sequence[Fields]) -> Chart:
    shown = entries[:_MOST_CONTRASTS]
    figure, panels = panel_grid(len(shown))
    for axes, entry in zip(panels, shown, strict=True):
        axes.set_title(label(evidence.contrast(entry)))
        null_histogram(axes, entry["statistics"], entry["statistic"], "2 \u0394lnL")
    caption = "Bars show alignments simulated under the null model; the line is the real one."
    title = "The real statistic against its null distribution"
    return Chart("bootstrap", title, figure, caption + _omitted(entries))


def _table(
    title: str, statistics: Sequence[str], evidence: Evidence, entries: Sequence[Fields]
) -> list[Table]:
    def row(entry: Fields) -> Row:
        numbers = (
            entry.get("prd", entry.get("statistic")),
            entry["median"],
            entry["percentile_95"],
        )
        cells = (
            evidence.contrast(entry),
            *(number(x, ".3f") for x in numbers),
            number(entry["p_value"]),
            f"{entry['rejections']} of {entry['replicates']}",
            str(entry["failed"]),
            entry["generator"],
        )
        return Row(cells)

    header = ("Test", *statistics, "#p", "#False rejections", "#Failed", "Generator")
    return tables(title, header, map(row, entries))


def _realism(loads: Sequence[Fields]) -> list[Table]:
    def row(own: Fields) -> Row:
        ranges = (" to ".join(map(number, own[k] or ())) for k in ("interval", "allowed"))
        cells = (own["statistic"], number(own["real"], ".4g"), number(own["simulated"], ".4g"))
        fails = not own["passes"]
        return Row((*cells, *ranges, "FAILS" * fails), CAUTION * fails)

    header = ("Statistic", "#Real", "#Simulated", "#5% to 95%", "#Needed for a verdict", "Result")
    # Tests with the same replicates have the same table.
    distinct = {repr(entry["realism"]): entry for entry in loads}.values()
    return [
        table
        for entry in distinct
        for table in tables(
            f"How well {entry['generator']} resembles the gene", header, map(row, entry["realism"])
        )
    ]
