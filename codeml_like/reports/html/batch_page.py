"""The page of a batch: which genes stand out, and which failed."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from ...analyses.results import LEVEL
from ...data.messages import counted, listed
from ..batch_tables import read_about, read_summary
from ..conclusions import (
    CAUTION,
    FOUND,
    NOT_FOUND,
    NOTE,
    Fields,
    Finding,
    processes,
)
from ..stored import read_result
from .drawing import SKY, VERMILION, label, panel_grid
from .page import Chart, Page, Row, Section, Table, tables
from .provenance import papers_of, provenance

type Line = dict[str, str]  # of summary.tsv

_MOST_ROWS = 200_000
_MOST_CONTRASTS = 9  # in the figure
_FDR_PAPER = ("q-values", "Benjamini & Hochberg 1995, J. R. Stat. Soc. B 57:289")


def batch_page(folder: Path, out: Path) -> Page:
    about, lines = read_about(folder), read_summary(folder)
    failed = [line for line in lines if line["status"] != "ok"]
    done = sorted((line for line in lines if line["status"] == "ok"), key=_rank)
    by_contrast: dict[str, list[Line]] = {}
    for line in sorted(filter(lambda line: line["p_value"], done), key=_contrast):
        by_contrast.setdefault(_contrast(line), []).append(line)
    first = _stored(folder, done[0]) if done else None
    conclusions = [*_cautions(done, failed), *_discoveries(by_contrast)]
    if not about["all_shards"]:
        conclusions = [Finding(CAUTION, "This is part of a batch. Join its shards first.")]
    elif done and not by_contrast:
        conclusions.append(Finding(NOTE, "No models were tested against each other."))
    failures = (Row((line["job"], line["message"]), CAUTION) for line in failed)
    papers = [*(papers_of(first) if first else ()), *[_FDR_PAPER] * bool(by_contrast)]
    settings = {
        f"{k}, in the top row's job": v for k, v in (first or {}).get("settings", {}).items()
    }
    sections = [
        Section("Conclusions", conclusions),
        Section("Genes", _genes(os.path.relpath(folder, out.parent), done, failed)),
        Section(
            "Failures", tables("Failed jobs", ("Job", "Cause"), failures, rest_in="summary.tsv")
        ),
        Section("P-values", [_p_value_chart(by_contrast)] if by_contrast else []),
        provenance(settings, about["version"], papers),
    ]
    size = f"A batch of {counted(len(_jobs(lines)), 'job')}, of which {len(_jobs(failed))} failed"
    return Page(folder.resolve().name, [size], sections)


def _rank(line: Line) -> tuple[float, float]:
    return float(line["q_value"] or 2), float(line["p_value"] or 2)


def _contrast(line: Line) -> str:
    return " : ".join(filter(None, (line["null"], line["alternative"])))


def _jobs(lines: Sequence[Line]) -> list[str]:
    return list(dict.fromkeys(line["job"] for line in lines))


def _is_discovery(line: Line) -> bool:
    return _rank(line)[0] < LEVEL


def _is_unconverged(line: Line) -> bool:
    return line["converged"] == "false"


def _stored(folder: Path, line: Line) -> Fields | None:
    """The tables may have been copied without the jobs' folders."""
    path = folder / line["result"]
    return read_result(path) if path.is_file() else None


def _cautions(done: Sequence[Line], failed: Sequence[Line]) -> Iterator[Finding]:
    kinds = (
        (failed, "failed. Only finished jobs count towards the q-values"),
        (list(filter(_is_unconverged, done)), "had a fit that did not converge"),
        ([line for line in done if line["warnings"] not in ("", "0")], "gave warnings"),
    )
    for lines, what in kinds:
        if jobs := _jobs(lines):
            yield Finding(CAUTION, f"{counted(len(jobs), 'job')} {what}.", [listed(jobs)])


def _discoveries(by_contrast: dict[str, list[Line]]) -> Iterator[Finding]:
    for contrast, lines in by_contrast.items():
        found = list(filter(_is_discovery, lines))
        subject = " or ".join(processes(lines[0]))
        test = f"The test for {subject} ({contrast})" if subject else contrast
        headline = (
            f"{test} is significant in {len(_jobs(found))} of "
            f"{counted(len(_jobs(lines)), 'job')}, at a false discovery rate of {LEVEL:.0%}."
        )
        sound = _jobs([line for line in found if not line["doubt"]])
        doubted = _jobs([line for line in found if line["doubt"]])
        details = [f"Strongest first: {listed(sound)}."] * bool(sound)
        details += [f"In doubt, as the table explains: {listed(doubted)}."] * bool(doubted)
        yield Finding(FOUND if sound else CAUTION if found else NOT_FOUND, headline, details)


def _genes(folder: str, done: Sequence[Line], failed: Sequence[Line]) -> list[Table]:
    varying = [c for c in ("dataset", "tree") if any(line[c] not in ("", "1") for line in done)]

    def row(line: Line) -> Row:
        def number(column: str, form: str) -> str:
            return line[column] and format(float(line[column]), form)

        is_ok, doubt = line["status"] == "ok", line["doubt"] * _is_discovery(line)
        is_sound = _is_discovery(line) and not doubt
        warned = "" if line["warnings"] in ("", "0") else f"Warnings: {line['warnings']}"
        notes = (
            f"FAILED: {line['message']}" * (not is_ok),
            "NOT CONVERGED" * _is_unconverged(line),
        )
        cells = (
            line["job"],
            *(line[column] for column in (*varying, "foreground")),
            _contrast(line),
            number("statistic", ".2f"),
            *(number(column, ".3g") for column in ("p_value", "q_value", "prd")),
            line["n_selected_sites"] * is_sound,
            line["n_sequences"],
            line["n_sites"],
            *(
                ("", "")
                if line["null"]
                else (number("lnL_alternative", ".3f"), line["estimates_alternative"])
            ),
            " ".join(filter(None, (*notes, doubt, warned))),
        )
        summary = f"{folder}/{line['result'].removesuffix('.json')}.summary.txt"
        link = f"./{quote(os.fsencode(summary))}" if line["result"] else ""
        return Row(cells, CAUTION if any(notes) or doubt else FOUND * is_sound, link)

    header = ("Job", *(f"#{column.capitalize()}" for column in varying), "Foreground", "Models")
    header += ("#2 \u0394lnL", "#p", "#q", "#PRD %", "#Selected", "#Taxa", "#Length")
    note = (
        "Click a heading to sort, or a job for its summary. q corrects p for the number of genes. "
        f"Selected sites are counted only where q is below {LEVEL} and the test is not in doubt."
    )
    return tables(
        "Every job and test",
        (*header, "#lnL", "Estimates", "Notes"),
        map(row, (*done, *failed)),
        note,
        n_rows=len(done) + len(failed),
        most=_MOST_ROWS,
        rest_in="summary.tsv",
    )


def _p_value_chart(by_contrast: dict[str, list[Line]]) -> Chart:
    shown = list(by_contrast.items())[:_MOST_CONTRASTS]
    figure, panels = panel_grid(len(shown))
    for axes, (contrast, lines) in zip(panels, shown, strict=True):
        for own, colour in ((lines, SKY), (filter(_is_discovery, lines), VERMILION)):
            p_values = [float(line["p_value"]) for line in own]
            axes.stairs(*np.histogram(p_values, 20, (0, 1)), fill=True, color=colour)
        axes.set(title=label(contrast), xlabel="p", ylabel="Tests")
    caption = (
        f"Orange tests have q below {LEVEL}. A peak at 1 is usual where the null model lies on a "
        "boundary of the alternative."
    )
    if len(shown) < len(by_contrast):
        caption += f" Only the first {len(shown)} contrasts are drawn."
    return Chart("p-values", "P-values across genes", figure, caption)
