"""Whether a model fits at all: Goldman-Cox and MISFITS."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from ...data.messages import listed
from ..conclusions import CAUTION, Evidence, Fields
from ..findings import ADEQUACY_TESTS, adequacy_verdict
from ..text import number
from .drawing import BLUE, GREY, PALE, VERMILION, label, new_figure, panel_grid, plain_ticks
from .page import Chart, Row, Table, tables
from .simulations import null_histogram
from .sites import bars
from .trees import misfits_tree

_MOST_MODELS = 3
_ABSENT = 0.3  # where a count of 0 stands on the logarithmic axis


def adequacy_blocks(evidence: Evidence) -> list[Chart | Table | str]:
    tested, misfits = (evidence.dataset.get(analysis, []) for analysis in ADEQUACY_TESTS)
    blocks: list[Chart | Table | str] = [*_verdicts(evidence)]
    if tested:
        blocks.append(_goldman_cox_chart(evidence, tested[:_MOST_MODELS]))
    for entry in misfits[:_MOST_MODELS]:
        name = evidence.name(entry)
        blocks.append(_misfits_chart(name, entry))
        if entry["branches"]:
            blocks.append(misfits_tree(evidence, entry))
        blocks += _misfits_tables(name, entry)
    if others := {evidence.name(e): e for own in (tested, misfits) for e in own[_MOST_MODELS:]}:
        blocks.append(f"Not drawn, but in the summary file: {listed(list(others))}.")
    return blocks


def _verdicts(evidence: Evidence) -> list[Table]:
    def row(title: str, entry: Fields) -> Row:
        statistic, verdict = (
            entry.get("statistic", entry.get("extra_substitutions")),
            adequacy_verdict(entry),
        )
        numbers = (number(x, ".5g") for x in (statistic, entry["null_median"], entry["null_95"]))
        n_used = len(entry["replicates"]) - entry["replicates"].count(None)
        cells = (evidence.name(entry), title, *numbers, number(entry["p_value"]), str(n_used))
        return Row((*cells, verdict), CAUTION * (verdict == "rejected"))

    rows = (
        row(title, entry)
        for analysis, title in ADEQUACY_TESTS.items()
        for entry in evidence.dataset.get(analysis, ())
    )
    header = ("Model", "Test", "#Statistic", "#Null median", "#Null 95%", "#p", "#Replicates")
    return tables("Tests of adequacy", (*header, "Result"), rows)


def _goldman_cox_chart(evidence: Evidence, entries: Sequence[Fields]) -> Chart:
    figure, panels = panel_grid(len(entries))
    for axes, entry in zip(panels, entries, strict=True):
        axes.set_title(label(evidence.name(entry)))
        null_histogram(axes, entry["replicates"], entry["statistic"], "lnL below the saturated")
    caption = "Bars show alignments simulated under the model; the line is the real one."
    return Chart("goldman-cox", "Goldman-Cox", figure, caption)


def _misfits_chart(name: str, entry: Fields) -> Chart:
    """As in figures 1 and 4 of Nguyen et al. (2011), and the misfitting columns along the gene."""
    figure = new_figure(4.8)
    has_test = entry["feasible"] and entry["p_value"] is not None
    layout = "PN;CC" if has_test else "PP;CC"  # patterns, null distribution, columns
    panels = figure.subplot_mosaic(layout, height_ratios=(3, 1), width_ratios=(3, 2))
    _patterns(panels["P"], entry)
    caption = "Each point is a pattern of bases, and the band is the model's confidence region."
    caption += " An absent pattern is under-represented if it is expected more than once."
    if "inside" not in entry:
        caption += f" This file does not list the {entry['patterns_inside']:,} patterns inside it."
    if has_test:
        extra = entry["extra_substitutions"]
        null_histogram(panels["N"], entry["replicates"], extra, "Extra substitutions")
        caption += " On the right, the real alignment (line) stands against simulated ones."
    over = entry["over_represented"]
    columns = np.array([column for own in over for column in own["columns"]], dtype=np.intp)
    shares = np.array([own["supply"] / own["observed"] for own in over for _ in own["columns"]])
    length = columns.max(initial=entry["sites"] + entry["dropped_sites"])
    bars(panels["C"], columns, shares, VERMILION, length)
    panels["C"].set(xlabel="Column of the alignment file", ylabel="Surplus", ylim=(0, 1.05))
    caption += (
        " Below are the columns of over-represented patterns, with the share of each pattern that "
        "is surplus. A cluster suggests misalignment."
    )
    return Chart(f"misfits {name}", f"MISFITS of {name}", figure, caption)


def _patterns(axes: Axes, entry: Fields) -> None:
    def counts(side: str) -> list[tuple[float, float]]:
        return [(own["observed"], own["expected"]) for own in entry[side]]

    kinds = (
        ("inside", entry.get("inside", []), GREY, "o"),
        ("over-represented", counts("over_represented"), VERMILION, "^"),
        ("under-represented", counts("under_represented"), BLUE, "v"),
    )
    lowest, highest = 0.1, 10.0
    for words, pairs, colour, marker in kinds:
        if pairs:
            # Points that would hide each other are drawn once.
            logs = np.log10(np.maximum(pairs, (_ABSENT, 1e-300)))
            steps = np.maximum(np.ptp(logs, axis=0), 1) / 300
            observed, expected = 10 ** (np.unique((logs / steps).round(), axis=0) * steps).T
            axes.plot(expected, observed, marker, color=colour, ms=4, mew=0, label=words)
            lowest, highest = min(lowest, expected.min()), max(highest, *expected, *observed)
    grid = np.geomspace(lowest / 2, min(highest * 2, entry["sites"]), 200)
    reach = np.sqrt(entry["kappa_squared"] * grid * np.maximum(1 - grid / entry["sites"], 0))
    axes.fill_between(grid, np.maximum(grid - reach, 0.01), grid + reach, color=PALE, lw=0)
    axes.set(xscale="log", yscale="log", xlabel="Expected count", ylabel="Observed count")
    axes.set(xlim=(lowest / 2, highest * 2), ylim=(_ABSENT * 0.7, highest * 2))
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)
    ticks = 10 ** np.arange(int(np.log10(highest)) + 1)
    axes.set_yticks([_ABSENT, *ticks], ["0", *map(str, ticks)])
    axes.minorticks_off()
    if any(pairs for _, pairs, _, _ in kinds):
        axes.legend(loc="upper left")


def _misfits_tables(name: str, entry: Fields) -> list[Table]:
    branches = (
        Row(
            (
                own["branch"],
                str(own["extra_substitutions"]),
                *(number(own[column]) for column in ("null_mean", "p_value", "holm_p_value")),
            )
        )
        for own in sorted(entry["branches"], key=lambda own: -own["extra_substitutions"])
        if own["extra_substitutions"]
    )
    patterns = (
        Row(
            (
                own["pattern"] if len(own["pattern"]) <= 40 else own["pattern"][:39] + "\u2026",
                str(own["observed"]),
                number(own["expected"]),
                number(own["extra_substitutions"], "d"),
                listed(list(map(str, own["columns"]))),
            )
        )
        for own in sorted(entry["over_represented"], key=lambda own: -own["supply"])
    )
    extra = "#Extra substitutions"
    return tables(
        f"Branches under {name}", ("Branch", extra, "#Null mean", "#p", "#Holm p"), branches
    ) + tables(
        f"Over-represented patterns under {name}",
        ("Pattern", "#Observed", "#Expected", extra, "Columns"),
        patterns,
    )
