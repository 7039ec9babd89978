"""The results in a few tables for a person to read."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..analyses.composition import CATEGORIES
from ..analyses.results import DatasetResult, Fit, Results
from ..data.messages import counted, listed
from .conclusions import CONFIDENT, Evidence, confident_sites
from .findings import conclusion_lines
from .json_file import dataset_fields
from .summary_tables import PRD_NOTE, citations, cut, estimates, finished, models_table, tests_table
from .text import fit_name, table
lazy from ..data.foreground import labelled_branches
lazy from .adequacy_report import adequacy_sections
lazy from .load_summary import simulation_sections
lazy from .pair_report import pairs_table
lazy from .rate_summary import rate_sections

_SWITCHING = 0.8


def summary_lines(results: Results, brief: bool = False) -> Iterator[str]:
    """In `brief` form, long tables are cut short and the estimates are left out."""
    job, blocks = results.job, []
    for dataset, given in zip(results.datasets, job.datasets, strict=True):
        alignment = dataset.alignment
        source = ", ".join(filter(None, (alignment.source, job.describe(given))))
        heading = (
            f"{source}: {len(alignment.names)} sequences, {counted(alignment.n_sites, 'codon')}, "
            f"{alignment.code.name} code, {job.matrix.frequencies}"
        )
        sections: list[Iterable[str]] = []
        if dataset.pairs is None:
            sections += _fit_sections(dataset, brief)
        else:
            sections.append(pairs_table(alignment, dataset.pairs, brief))
        if not job.each_foreground and any(choice.uses_labels for choice in job.models):
            sections.insert(0, cut(list(_foregrounds(dataset, brief)), brief))
        blocks.append((heading, sections))
    yield from finished(blocks, results.warnings)


def _foregrounds(dataset: DatasetResult, brief: bool) -> Iterator[str]:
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
    name_of = dict(zip(map(id, dataset.fits), names, strict=True))
    tests = sorted(dataset.tests, key=lambda test: test.holm_p_value is not None and test.p_value)
    evidence = Evidence(dataset_fields(dataset))
    sections = [
        cut(conclusion_lines(evidence, brief), brief),
        cut(models_table(dataset.fits, names), brief),
        cut(tests_table(tests, [name_of[id(test.alternative)] for test in tests]), brief),
        list(_sites(dataset, evidence, brief)),
    ]
    if any(
        (f.rate_variation and f.model.has_speeds) or f.model.family == "Nonsynonymous"
        for f in dataset.fits
    ):
        sections += rate_sections(dataset, names, brief)
    if any(dataset.simulations):
        sections += simulation_sections(dataset.simulations, several_trees)
    if dataset.adequacy:
        sections += adequacy_sections(dataset.adequacy, brief)
    if not brief:
        sections += [_changes(dataset.fits, names), _categories(dataset, names)]
        sections += [estimates(fit, name) for fit, name in zip(dataset.fits, names, strict=True)]
        sections.append(_notes(dataset))
    return sections


def _sites(dataset: DatasetResult, evidence: Evidence, brief: bool) -> Iterator[str]:
    heading = [f"Selected sites (P > {CONFIDENT}), as codon columns of the alignment file"]
    for fit, fields in zip(dataset.fits, evidence.dataset["fits"], strict=True):
        doubt = evidence.site_doubt(fields)
        if fit.selected is None or (fit.setting.foreground and doubt):
            continue
        sites = [
            f"{site['column']}{site['residue']} ({site['probability']:.3f})"
            for site in confident_sites(fields)
        ]
        text = (listed(sites) if brief else ", ".join(sites)) or "none"
        text += f"; but {doubt}" if sites and doubt else ""
        yield from heading
        heading = []
        yield f"  {evidence.name(fields)}, {'BEB' if fit.beb else 'NEB'}: {text}"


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


def _notes(dataset: DatasetResult) -> list[str]:
    lines = [f"Saturated lnL: {dataset.saturated_log_likelihood:.3f}"]
    if dataset.tests:
        lines += [
            PRD_NOTE,
            "A conventional null is the customary choice where the true limit is unknown or laxer.",
        ]
    if any(test.is_asymptotic and test.null.at_bounds for test in dataset.tests):
        lines.append("A parameter on a bound in the null model makes an asymptotic p approximate.")
    return lines + citations(dataset.fits)
