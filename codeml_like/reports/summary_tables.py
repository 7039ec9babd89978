"""The parts that the summaries of all kinds of data share."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from .. import __version__
from ..analyses.results import AnyFit, RatioTest
from ..data.messages import counted, printable
from ..engine.parameters import LENGTHS
from .text import table

PRD_NOTE = "PRD is the percentage of M0's deviance from the saturated model that a test explains."
_SHORT = 12  # rows of a table on a terminal


def finished(
    blocks: Sequence[tuple[str, Sequence[Iterable[str]]]], warnings: Sequence[str]
) -> Iterator[str]:
    """The lines of a summary, from each data set's heading and sections."""
    sections: list[Iterable[str]] = [
        section for heading, own in blocks for section in ([heading], *own) if section
    ]
    if warnings:
        sections.append(["Warnings", *(f"  {warning}" for warning in warnings)])
    yield f"pycodeml {__version__}\n"
    yield from (printable(line) + "\n" for section in sections for line in chain([""], section))


def cut(lines: list[str], brief: bool, n_lines: int = 0) -> list[str]:
    """`n_lines` is the whole number, if `lines` are only the first of very many."""
    if not brief or len(lines) <= _SHORT + 2:
        return lines
    n_more = (n_lines or len(lines)) - _SHORT - 1
    return [*lines[: _SHORT + 1], f"... and {n_more} more in the summary file"]


def search_words(converged: bool, n_starts: int, n_agreeing: int) -> str:
    if not n_starts:
        return "not fitted: values were given"
    state = "converged" if converged else "NOT CONVERGED"
    return f"{state}, {n_agreeing} of {counted(n_starts, 'start')}"


def bound_words(at_bounds: Sequence[str]) -> str:
    others = [name for name in at_bounds if not name.startswith(LENGTHS)]
    n_lengths = len(at_bounds) - len(others)
    if len(others) > 4:
        others = [counted(len(others), "parameter")]
    return ", ".join(others + ([counted(n_lengths, "branch length")] if n_lengths else []))


def models_table(fits: Sequence[AnyFit], names: Sequence[str]) -> list[str]:
    rows = [
        (
            name,
            f"{fit.log_likelihood:.6f}",
            str(fit.n_parameters),
            f"{fit.aic:.2f}",
            search_words(fit.converged, fit.n_starts, fit.n_agreeing),
            bound_words(fit.at_bounds),
        )
        for fit, name in zip(fits, names, strict=True)
    ]
    header = ("Model", "lnL", "np", "AIC", "Search", "On a bound")
    return table(header, rows, numeric=(1, 2, 3)) if rows else []


def tests_table(tests: Sequence[RatioTest], names: Sequence[str]) -> list[str]:
    def remark(test: RatioTest) -> str:
        remarks = ["asymptotic" if test.is_asymptotic else "conventional"]
        if test.mixture_p_value is not None:
            remarks.append(f"p = {test.mixture_p_value:.3g} by chibar2({test.df})")
        if test.holm_p_value is not None:
            remarks.append(f"Holm-corrected p = {test.holm_p_value:.3g}")
        return "; ".join(remarks)

    rows = [
        (
            f"{test.null.model.name} : {name}",
            f"{test.statistic:.3f}",
            f"{test.p_value:.3g}",
            "" if test.prd is None else f"{test.prd:.3f}",
            test.distribution,
            remark(test),
        )
        for test, name in zip(tests, names, strict=True)
    ]
    has_prd = any(test.prd is not None for test in tests)
    header = ("Test", "2 dlnL", "p", "PRD %" * has_prd, "Null", "")
    return table(header, rows, numeric=(1, 2, 3)) if rows else []


def estimates(fit: AnyFit, name: str) -> list[str]:
    lines = [f"Estimates of {name}", f"  tree length: {fit.values[LENGTHS].sum():.5g}"]
    for key, value in fit.values.items():
        if key != LENGTHS:
            numbers = ", ".join(f"{x:.5g}" for x in np.ravel(value))
            lines.append(f"  {key}: {numbers}" + ("" if key in fit.estimated else " (fixed)"))
    if fit.at_bounds:
        lines.append(f"  on a bound: {', '.join(fit.at_bounds)}")
    return lines


def citations(fits: Sequence[AnyFit]) -> list[str]:
    return list(dict.fromkeys(f"{fit.model.name}: {fit.model.citation}" for fit in fits))
