"""The tables of a data set's models, tests and estimates."""

from collections.abc import Iterator

import numpy as np

from ...engine.parameters import LENGTHS
from ..conclusions import CAUTION, NOT_FOUND, Evidence, Fields, deciding_p
from ..summary_tables import PRD_NOTE, bound_words, search_words
from ..text import number
from .page import Row, Table, tables

_MOST_ELEMENTS = 12  # of one parameter


def fit_tables(evidence: Evidence) -> list[Table]:
    return [*_tests(evidence), *_models(evidence), *_tree_comparisons(evidence.dataset)]


def _tests(evidence: Evidence) -> list[Table]:
    def row(test: Fields) -> Row:
        tone = evidence.finding(test).tone
        cells = (
            evidence.contrast(test),
            f"{test['statistic']:.3f}",
            f"{test['distribution']}, {test['basis']}",
            *(number(test.get(p)) for p in ("p_value", "p_value_holm", "p_value_chibar2")),
            number(test["prd"], ".3f"),
            {CAUTION: "in doubt", NOT_FOUND: "not significant"}.get(tone, "significant"),
        )
        return Row(cells, tone)

    tests = evidence.dataset["tests"]
    if any(test.get("foreground") for test in tests):
        tests = sorted(tests, key=lambda test: (deciding_p(test), test["p_value"]))
    header = ["Null : alternative", "#2 \u0394lnL", "Null distribution", "#p", "#Holm p"]
    header += ("#p by chibar2", "#PRD %", "Result")
    note = PRD_NOTE * any(test["prd"] is not None for test in tests)
    return tables("Likelihood ratio tests", header, map(row, tests), note)


def _models(evidence: Evidence) -> list[Table]:
    fits = evidence.fits.values()
    lowest = min((fit["AIC"] for fit in fits), default=0)
    rows = (
        Row(
            (
                evidence.name(fit),
                f"{fit['lnL']:.3f}",
                str(fit["np"]),
                f"{fit['AIC'] - lowest:.2f}",
                f"{fit['tree_length']:.4g}",
                search_words(fit["converged"], fit["starts"], fit["starts_agreeing"]),
                bound_words(fit["at_bounds"]),
            ),
            "" if fit["converged"] else CAUTION,
        )
        for fit in fits
    )
    header = ("Model", "#lnL", "#np", "#\u0394AIC", "#Tree length", "Search", "On a bound")
    estimates = (Row((evidence.name(fit), ";  ".join(_estimates(fit)))) for fit in fits)
    return tables("Models", header, rows) + tables("Estimates", ("Model", "Parameters"), estimates)


def _estimates(fit: Fields) -> Iterator[str]:
    for name, value in fit["parameters"].items():
        if name != LENGTHS:
            elements = np.ravel(value)
            text = ", ".join(f"{x:.4g}" for x in elements[:_MOST_ELEMENTS])
            if len(elements) > _MOST_ELEMENTS:
                text += f" and {len(elements) - _MOST_ELEMENTS} more in the JSON file"
            yield f"{name} = {text}" + " (fixed)" * (name not in fit.get("estimated", (name,)))


def _tree_comparisons(dataset: Fields) -> list[Table]:
    columns = ("difference", "standard_error", "p_kh", "p_sh", "p_rell")
    rows = (
        Row((entry["model"], str(entry["tree"]), *(number(entry[c], ".3f") for c in columns)))
        for entry in dataset.get("tree_comparisons", ())
    )
    header = ("Model", "#Tree", "#\u0394lnL", "#SE", "#p, KH", "#p, SH", "#RELL support")
    return tables("Trees compared", header, rows)
