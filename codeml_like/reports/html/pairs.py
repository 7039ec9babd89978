"""Estimates for every pair of sequences, of which there may be millions."""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...analyses.support import SATURATED_DS
from ...data.messages import counted
from ..conclusions import CAUTION, NOTE, Fields, Finding
from ..text import number
from .drawing import BLUE, INK, SKY, new_figure
from .page import Chart, Row, Table, tables


class Pair(NamedTuple):
    first: str
    second: str
    t: float | None
    omega: float | None
    dn: float | None
    ds: float | None
    converged: bool

    @property
    def is_saturated(self) -> bool:
        return self.ds is None or self.ds > SATURATED_DS


def compact_pair(fields: Fields) -> Any:
    """For the JSON reader: a pair in a tenth of the memory, and any other object as it is."""
    if "sequences" not in fields or "dS" not in fields:
        return fields
    numbers = (fields[name] for name in ("t", "omega", "dN", "dS", "converged"))
    first, second = map(sys.intern, fields["sequences"])
    return Pair(first, second, *numbers)


def _distances(dataset: Fields) -> np.ndarray:
    return np.array([x for row in dataset.get("distances", ()) for x in row])


def pair_findings(dataset: Fields) -> Iterator[Finding]:
    pairs = dataset.get("pairs", ())
    if n_unsettled := sum(not pair.converged for pair in pairs):
        yield Finding(CAUTION, f"The estimates of {counted(n_unsettled, 'pair')} did not converge.")
    if n_saturated := sum(pair.is_saturated for pair in pairs):
        yield Finding(
            CAUTION,
            f"In {counted(n_saturated, 'pair')}, dS is above {SATURATED_DS:g} or beyond measure.",
            ["Synonymous sites are saturated there, so dN/dS is unreliable."],
        )
    if omegas := [p.omega for p in pairs if p.omega is not None and p.ds and not p.is_saturated]:
        n_above = sum(omega > 1 for omega in omegas)
        details = [f"It is above 1 in {counted(n_above, 'pair')}. These are estimates, not tests."]
        if n_others := len(pairs) - len(omegas):
            details.append(f"That leaves out {counted(n_others, 'pair')} with dS 0 or saturated.")
        headline = (
            f"Over {counted(len(omegas), 'pair')}, the median dN/dS is {np.median(omegas):.3g}."
        )
        yield Finding(NOTE, headline, details)
    if len(distances := _distances(dataset)):
        yield Finding(
            NOTE,
            f"Over {counted(len(distances), 'pair')}, the median distance is "
            f"{np.median(distances):.3g} substitutions per site.",
        )


def pair_blocks(dataset: Fields) -> list[Chart | Table]:
    if "distances" in dataset:
        return _distance_blocks(dataset)
    pairs = dataset.get("pairs")
    if not pairs:
        return []
    rows = (
        Row(
            (*p[:2], *(number(x, ".4f") for x in p[2:6]), _remark(p)),
            CAUTION * bool(_remark(p)),
        )
        for p in pairs
    )
    header = ("First", "Second", "#t", "#dN/dS", "#dN", "#dS", "Notes")
    return [_pairs_chart(pairs), *tables("Pairs", header, rows, n_rows=len(pairs))]


def _remark(pair: Pair) -> str:
    return "saturated" if pair.is_saturated else "" if pair.converged else "not converged"


def _pairs_chart(pairs: list[Pair]) -> Chart:
    usable = [(p.ds, p.dn) for p in pairs if p.dn is not None and not p.is_saturated]
    points = np.array(usable).reshape(-1, 2)
    steps = points.max(axis=0, initial=1e-6) / (1000 if len(points) < 5000 else 120)
    points = np.unique((points / steps).round(), axis=0) * steps
    figure = new_figure(3.6)
    axes = figure.subplots()
    axes.plot(*points.T, "o", color=BLUE, alpha=0.7, ms=5 if len(points) < 500 else 2.5, mew=0)
    axes.axline((0, 0), slope=1, color=INK, lw=0.6, ls=(0, (4, 3)))
    axes.set(xlabel="dS", ylabel="dN", xlim=(0, None), ylim=(0, None))
    caption = "Each point is a pair, or several that coincide. On the dashed line dN equals dS."
    if n_left_out := len(pairs) - len(usable):
        caption += f" The figure leaves out {counted(n_left_out, 'saturated pair')}."
    return Chart("pairs", "dN against dS", figure, caption)


def _distance_blocks(dataset: Fields) -> list[Chart | Table]:
    names, distances = dataset["sequences"], _distances(dataset)
    figure = new_figure(2.6)
    axes = figure.subplots()
    axes.stairs(*np.histogram(distances, 40), fill=True, color=SKY)
    axes.set(xlabel="Substitutions per site", ylabel="Pairs")
    rows = (
        Row((names[i], names[j], f"{distance:.4f}"))
        for i, row in enumerate(dataset["distances"])
        for j, distance in enumerate(row)
    )
    table = tables("Pairs", ("First", "Second", "#Distance"), rows, n_rows=len(distances))
    return [Chart("distances", "Distances", figure, "Between all pairs of sequences."), *table]
