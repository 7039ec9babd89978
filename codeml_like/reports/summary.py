"""The results in a few tables for a person to read."""

from collections.abc import Iterator, Sequence

import numpy as np

from .. import __version__
from ..analyses.composition import CATEGORIES
from ..analyses.results import LEVEL, DatasetResult, Fit, RatioTest, Results
from ..data.messages import counted, listed, printable
from ..engine.parameters import LENGTHS
from .text import first_residues, fit_name, table

_SHORT = 12  # rows of a table, or sites of a list, on a terminal
_CONFIDENT = 0.95
_SWITCHING = 0.8


def summary_lines(results: Results, brief: bool = False) -> Iterator[str]:
    """In `brief` form, long tables are cut short and the estimates are left out."""
    job, lines = results.job, [f"pycodeml {__version__}"]
    for number, dataset in enumerate(results.datasets, 1):
        alignment = dataset.alignment
        source = alignment.source + (f", data set {number}" if len(results.datasets) > 1 else "")
        lines.append(
            f"\n{source}: {len(alignment.names)} sequences, {counted(alignment.n_sites, 'codon')}, "
            f"{alignment.code.name} code, {job.matrix.frequencies}"
        )
        sections = [_pairs(dataset, brief)] if dataset.pairs else _fit_sections(dataset, brief)
        if not job.each_foreground and any(choice.uses_labels for choice in job.models):
            sections.insert(0, _cut(list(_foregrounds(dataset, brief)), brief))
        for section in sections:
            lines += ["", *section] if section else []
    if results.warnings:
        lines += ["", "Warnings", *(f"  {warning}" for warning in results.warnings)]
    for line in lines:
        yield ("\n" if line.startswith("\n") else "") + printable(line.removeprefix("\n")) + "\n"


def _foregrounds(dataset: DatasetResult, brief: bool) -> Iterator[str]:
    from ..data.foreground import labelled_branches

    trees = {fit.setting.number: fit.setting.tree for fit in dataset.fits}
    for number, tree in trees.items():
        where = f" of tree {number}" if len(trees) > 1 else ""
        for label, branches in labelled_branches(tree, dataset.alignment.names).items():
            shown = listed(branches) if brief else ", ".join(branches)
            yield f"Foreground #{label}{where}: {shown}"


def _fit_sections(dataset: DatasetResult, brief: bool) -> list[list[str]]:
    several_trees = dataset.fits[-1].setting.number > 1

    def name(fit: Fit) -> str:
        return fit_name(fit) + (f", tree {fit.setting.number}" if several_trees else "")

    names = [name(fit) for fit in dataset.fits]
    tests = sorted(dataset.tests, key=lambda test: test.holm_p_value is not None and test.p_value)
    sections = [
        _cut(_models(dataset.fits, names), brief),
        _cut(_tests(tests, [name(test.alternative) for test in tests]), brief),
        list(_sites(dataset, names, brief)),
    ]
    if any(
        f.model.has_speeds or f.model.family in ("Nonsynonymous", "RELAX") for f in dataset.fits
    ):
        from .rate_summary import rate_sections

        sections += rate_sections(dataset, names, brief)
    if any(dataset.simulations):
        from .load_summary import simulation_sections

        sections += simulation_sections(dataset.simulations, several_trees)
    if not brief:
        sections += [_changes(dataset.fits, names), _categories(dataset, names)]
        sections += [_estimates(fit, name) for fit, name in zip(dataset.fits, names, strict=True)]
        sections.append(_notes(dataset))
    return sections


def _cut(lines: list[str], brief: bool) -> list[str]:
    if not brief or len(lines) <= _SHORT + 2:
        return lines
    return [*lines[: _SHORT + 1], f"... and {len(lines) - _SHORT - 1} more in the summary file"]


def _models(fits: Sequence[Fit], names: Sequence[str]) -> list[str]:
    def search(fit: Fit) -> str:
        if not fit.n_starts:
            return "not fitted: values were given"
        state = "converged" if fit.converged else "NOT CONVERGED"
        return f"{state}, {fit.n_agreeing} of {counted(fit.n_starts, 'start')}"

    def bounds(fit: Fit) -> str:
        others = [name for name in fit.at_bounds if not name.startswith(LENGTHS)]
        n_lengths = len(fit.at_bounds) - len(others)
        if len(others) > 4:
            others = [counted(len(others), "ratio")]
        return ", ".join(others + ([counted(n_lengths, "branch length")] if n_lengths else []))

    rows = [
        (name, f"{f.log_likelihood:.6f}", str(f.n_parameters), f"{f.aic:.2f}", search(f), bounds(f))
        for f, name in zip(fits, names, strict=True)
    ]
    return table(("Model", "lnL", "np", "AIC", "Search", "On a bound"), rows, numeric=(1, 2, 3))


def _tests(tests: Sequence[RatioTest], names: Sequence[str]) -> list[str]:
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
    header = ("Test", "2 dlnL", "p", "PRD %", "Null", "")
    return table(header, rows, numeric=(1, 2, 3)) if rows else []


def _sites(dataset: DatasetResult, names: Sequence[str], brief: bool) -> Iterator[str]:
    alignment, letters = dataset.alignment, first_residues(dataset.alignment)
    heading = [f"Selected sites (P > {_CONFIDENT}), as codon columns of the alignment file"]
    for fit, name in zip(dataset.fits, names, strict=True):
        selected = fit.selected
        p_values = [
            test.p_value if test.holm_p_value is None else test.holm_p_value
            for test in dataset.tests
            if test.alternative is fit
        ]
        is_doubtful = max(p_values, default=0) >= LEVEL
        if selected is None or (fit.setting.foreground and is_doubtful):
            continue
        sites = [
            f"{alignment.columns[site] + 1}{letters[site]} ({selected[site]:.3f})"
            for site in np.flatnonzero(selected > _CONFIDENT)
        ]
        text = (listed(sites) if brief else ", ".join(sites)) or "none"
        doubt = "; but its test is not significant" if sites and is_doubtful else ""
        yield from heading
        heading = []
        yield f"  {name}, {'BEB' if fit.beb else 'NEB'}: {text}{doubt}"


def _changes(fits: Sequence[Fit], names: Sequence[str]) -> list[str]:
    rows = [
        (name, *(" ".join(f"{x:5.1f}" for x in shares) for shares in fit.hit_shares))
        for fit, name in zip(fits, names, strict=True)
        if fit.hit_shares
    ]
    header = ("Single, double, triple %", "Mutation matrix", "Substitutions")
    return table(header, rows, numeric=(1, 2)) if rows else []


def _categories(dataset: DatasetResult, names: Sequence[str]) -> list[str]:
    """Where in the alignment switching and multiple hits gain their likelihood."""
    if not any(fit.model.has_switching or fit.model.has_multiple_hits for fit in dataset.fits):
        return []

    def counts(categories: np.ndarray) -> list[str]:
        return [str(count) for count in np.bincount(categories, minlength=len(CATEGORIES))]

    rows = [["number of sites", *counts(dataset.site_categories)]]
    for fit, name in zip(dataset.fits, names, strict=True):
        rows.append([f"lnL of {name}", *(f"{x:.1f}" for x in fit.by_category)])
        if fit.neb and fit.neb.switching is not None and fit.model.n_classes > 2:
            switching = dataset.site_categories[fit.neb.switching > _SWITCHING]
            rows.append([f"  sites with P(switching) > {_SWITCHING}", *counts(switching)])
    return table(("Site category", *CATEGORIES), rows, numeric=(1, 2, 3, 4))


def _estimates(fit: Fit, name: str) -> list[str]:
    lines = [f"Estimates of {name}", f"  tree length: {fit.values[LENGTHS].sum():.5g}"]
    for key, value in fit.values.items():
        if key != LENGTHS:
            numbers = ", ".join(f"{x:.5g}" for x in np.atleast_1d(value))
            lines.append(f"  {key}: {numbers}" + ("" if key in fit.estimated else " (fixed)"))
    if fit.at_bounds:
        lines.append(f"  on a bound: {', '.join(fit.at_bounds)}")
    return lines


def _notes(dataset: DatasetResult) -> list[str]:
    lines = [f"Saturated lnL: {dataset.saturated_log_likelihood:.3f}"]
    if dataset.tests:
        lines += [
            "PRD is the percentage of M0's deviance from the saturated model that a test explains.",
            "A conventional null is the customary choice where the true limit is unknown or laxer.",
        ]
    if any(test.is_asymptotic and test.null.at_bounds for test in dataset.tests):
        lines.append("A parameter on a bound in the null model makes an asymptotic p approximate.")
    citations = {fit.model.name: fit.model.citation for fit in dataset.fits}
    return lines + [f"{name}: {citation}" for name, citation in citations.items()]


def _pairs(dataset: DatasetResult, brief: bool) -> list[str]:
    names = dataset.alignment.names
    rows = [
        (
            names[pair.first],
            names[pair.second],
            *(f"{x:.4f}" for x in (pair.divergence.lengths, *pair.divergence[3:])),
        )
        for pair in dataset.pairs
    ]
    return _cut(table(("Pair", "", "t", "dN/dS", "dN", "dS"), rows, numeric=(2, 3, 4, 5)), brief)
