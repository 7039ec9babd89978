"""A job's stored result as rows of a batch's tables."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..analyses.results import LEVEL
from ..engine.parameters import LENGTHS
from .conclusions import Evidence, Fields, confident_sites, key_of, tests_selection

type Row = dict[str, Any]

_MOST_ESTIMATES = 20  # of one parameter; a value for each branch or codon is left to the JSON
_EMPTY_CLASS = 1e-7


class JobRows(NamedTuple):
    summary: list[Row]
    # Each site, with the rows of `summary` that test its model for positive selection.
    sites: list[tuple[Row, list[Row]]]


def failed_rows(job: str, cause: str) -> JobRows:
    return JobRows([{"job": job, "status": "failed", "message": cause}], [])


def job_rows(job: str, path: str | None, result: Fields | None) -> JobRows:
    """A row for each test; without tests, for each fit; without fits, for each data set."""
    common: Row = {"job": job, "status": "ok", "result": path}
    if result is None:
        return JobRows([common], [])
    warnings, rows = result["warnings"], JobRows([], [])
    common |= {"warnings": len(warnings), "message": " ".join(warnings[:3])}
    for number, dataset in enumerate(result["datasets"], 1):
        n_sites = dataset.get("n_sites", dataset.get("codons"))  # as earlier yn00 runs call it
        start = common | {"dataset": number, "n_sites": n_sites}
        start["n_sequences"] = len(dataset.get("sequences", ())) or None
        fits, tests = dataset.get("fits", []), dataset.get("tests", [])
        evidence = Evidence({**dataset, "fits": fits, "tests": tests})
        own = [start | _test(evidence, test) for test in tests]
        selection: dict[tuple, list[Row]] = {}
        for test, row in zip(tests, own, strict=True):
            if tests_selection(test):
                selection.setdefault(key_of(test, "alternative"), []).append(row)
        rows.summary.extend(own or [start | _fit(fit) for fit in fits] or [start])
        for fit in fits:
            sites = _sites({"job": job, "dataset": number}, fit)
            rows.sites.extend((site, selection.get(key_of(fit), [])) for site in sites)
    return rows


def _test(evidence: Evidence, test: Fields) -> Row:
    null, fit = evidence.null_of(test), evidence.fits[key_of(test, "alternative")]
    row = _fit(fit) | {name: test[name] for name in ("null", "statistic", "df", "p_value", "prd")}
    for analysis, column in (("load", "p_load"), ("parametric_bootstrap", "p_bootstrap")):
        row[column] = next((e["p_value"] for e in evidence.simulated(analysis, test)), None)
    return row | {
        "lnL_null": null["lnL"],
        "converged": null["converged"] and fit["converged"],
        "estimates_null": _estimates(null),
        # Not by Holm's p: the q-values come from the raw one.
        "doubt": " ".join(evidence.objections(test)) if test["p_value"] < LEVEL else None,
    }


def _fit(fit: Fields) -> Row:
    row = {name: fit[name] for name in ("tree", "foreground", "converged", "tree_length")}
    if "site_classes" in fit:
        weights = np.array(fit["site_classes"]["weights"])
        omegas = np.array(fit["site_classes"]["omegas"])[:, -1]
        highest = omegas[weights > _EMPTY_CLASS].max()
        row["n_selected_sites"] = len(confident_sites(fit))
        # With more branch types than two, the last is not the foreground.
        if len(fit["site_classes"]["omegas"][0]) <= 2:
            row |= {"omega": highest, "omega_share": weights[omegas == highest].sum()}
    return row | {
        "alternative": fit["model"],
        "lnL_alternative": fit["lnL"],
        "estimates_alternative": _estimates(fit),
    }


def _estimates(fit: Fields) -> str:
    values = {name: np.ravel(x) for name, x in fit["parameters"].items() if name != LENGTHS}
    return " ".join(
        f"{name}={'|'.join(f'{x:.6g}' for x in numbers)}"
        for name, numbers in values.items()
        if 0 < len(numbers) <= _MOST_ESTIMATES
    )


def _sites(start: Row, fit: Fields) -> Iterator[Row]:
    for site in fit.get("selected_sites", ()):
        foreground = site.get("branch") or fit["foreground"]
        yield start | site | {"tree": fit["tree"], "model": fit["model"], "foreground": foreground}
