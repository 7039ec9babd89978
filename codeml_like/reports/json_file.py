"""The results as strict JSON. docs/output-files.md describes the format."""

import json
from collections.abc import Iterable, Iterator, Sequence
from math import isfinite
from typing import Any

import numpy as np

from .. import __version__
from ..analyses.composition import CATEGORIES
from ..analyses.results import (
    AnyFit,
    DatasetResult,
    Fit,
    RatioTest,
    Results,
    SimulatedTest,
)
from ..analyses.support import branch_numbers
from ..data.alignment import CodonAlignment
from ..data.errors import InputError
from ..engine.parameters import LENGTHS
from .text import divergence_fields, first_residues, newick_names, site_posteriors, with_lengths
lazy from ..analyses.site_results import SiteDatasetResult
lazy from ..data.sites import SiteAlignment
lazy from .adequacy_report import adequacy_json
lazy from .load_summary import verdict
lazy from .pair_report import pair_records

FORMAT = 1
_encode = json.JSONEncoder(allow_nan=False, default=lambda array: array.tolist()).encode


def check_format(fields: dict[str, Any], source: str) -> None:
    if fields["format"] > FORMAT:
        raise InputError(
            f"{source} has format {fields['format']}, and this pycodeml reads format {FORMAT}. "
            "Upgrade pycodeml."
        )


def json_text(results: Results) -> Iterator[str]:
    job = results.job
    settings = {
        "codon_frequencies": job.matrix.frequencies,
        "frequencies_estimated": job.matrix.estimates_frequencies,
        "genetic_code": job.datasets[0].alignment.code.number,
        "tree_lengths": job.tree_lengths,
        "compression": job.compression,
        "seed": job.seed,
    }
    return document(settings, results.warnings, list(map(dataset_fields, results.datasets)))


def document(settings: dict, warnings: Sequence[str], datasets: Sequence[dict]) -> Iterator[str]:
    """A list with millions of items can be given as a field of a data set that is an iterator.

    It yields the items' JSON, a few at a time and each after ", ". Such fields are written last.
    """
    fields = {"format": FORMAT, "version": __version__, "settings": settings, "warnings": warnings}
    yield _encode(fields).removesuffix("}") + ', "datasets": ['
    for index, dataset in enumerate(datasets):
        long = {name: value for name, value in dataset.items() if isinstance(value, Iterator)}
        rest = {name: value for name, value in dataset.items() if name not in long}
        yield ", " * (index > 0) + _encode(rest).removesuffix("}")
        for name, pieces in long.items():
            yield f', "{name}": [' + next(pieces, "").removeprefix(", ")
            yield from pieces
            yield "]"
        yield "}"
    yield "]}\n"


def _without_nan(numbers: np.ndarray | None) -> list[float | None] | None:
    return None if numbers is None else [x if isfinite(x) else None for x in numbers.tolist()]


def common_dataset(
    alignment: CodonAlignment | SiteAlignment,
    result: DatasetResult | SiteDatasetResult,
    bootstrap: Sequence[SimulatedTest],
) -> dict[str, Any]:
    fields = {
        "alignment": alignment.source,
        "sequences": alignment.names,
        "n_sites": alignment.n_sites,
        "saturated_lnL": result.saturated_log_likelihood,
        "fits": [],
        "tests": [_test(test) for test in result.tests],
        "parametric_bootstrap": [_bootstrap(simulated) for simulated in bootstrap],
        "tree_comparisons": [
            {
                "model": support.fit.model.name,
                "tree": support.fit.setting.number,
                "difference": support.difference,
                "standard_error": support.standard_error,
                "p_kh": support.p_kh,
                "p_sh": support.p_sh,
                "p_rell": support.p_rell,
            }
            for comparison in result.tree_comparisons
            for support in comparison
        ],
    }
    fields |= {name: [] for name in ("load", "misfits", "goldman_cox", "embedding", "tetrads")}
    if result.adequacy:
        fields |= adequacy_json(result.adequacy)
    return fields


def dataset_fields(dataset: DatasetResult) -> dict[str, Any]:
    alignment = dataset.alignment
    return common_dataset(alignment, dataset, dataset.simulations.bootstrap) | {
        "fits": [_fit(alignment, first_residues(alignment), fit) for fit in dataset.fits],
        "site_support": [
            _contrast(test)
            | {"lost": alignment.columns[lost] + 1, "gained": alignment.columns[gained] + 1}
            for test, lost, gained in dataset.site_support
        ],
        "site_categories": _by_category(np.bincount(dataset.site_categories, minlength=4)),
        "load": [_load(result) for result in dataset.simulations.load],
        "load_left_out": [
            {**_contrast(test), "reason": reason} for test, reason in dataset.simulations.left_out
        ],
        "pairs": _pairs(dataset),
        "part": dataset.part,
    }


def _pairs(dataset: DatasetResult) -> Iterable[str]:
    if dataset.pairs is None:
        return []
    return (f", {_encode(some)[1:-1]}" for some in pair_records(dataset.alignment, dataset.pairs))


def common_fit(alignment: CodonAlignment | SiteAlignment, fit: AnyFit) -> dict[str, Any]:
    tree = fit.setting.tree
    names = newick_names(tree.tip_names or alignment.names)
    return {
        "model": fit.model.name,
        "tree": fit.setting.number,
        "foreground": fit.setting.foreground,
        "lnL": fit.log_likelihood,
        "np": fit.n_parameters,
        "AIC": fit.aic,
        "converged": fit.converged,
        "starts": fit.n_starts,
        "starts_agreeing": fit.n_agreeing,
        "at_bounds": fit.at_bounds,
        "parameters": fit.values,
        "estimated": fit.estimated,
        "tree_length": fit.values[LENGTHS].sum(),
        "newick": with_lengths(tree, names, fit.values[LENGTHS]),
        "branches": branch_numbers(tree),
        "branch_labels": tree.labels,
        "citation": fit.model.citation,
        "node_ages": fit.ages,
        "vector": fit.vector,
        "standard_errors": _without_nan(fit.standard_errors),
    }


def _fit(alignment: CodonAlignment, letters: list[str], fit: Fit) -> dict[str, Any]:
    return common_fit(alignment, fit) | {
        "idle": fit.idle,
        "partition_rates": [partition.rate for partition in fit.partitions] or None,
        "site_classes": {
            "weights": fit.weights,
            "omegas": fit.omegas,
            "synonymous_rates": fit.speeds,
        },
        "rate_variation": fit.rate_variation._asdict() if fit.rate_variation else None,
        "divergence": divergence_fields(fit.divergence) if fit.divergence else None,
        "lnL_by_category": _by_category(fit.by_category),
        "change_percentages": fit.hit_shares._asdict() if fit.hit_shares else None,
        "selected_sites": list(_selected_sites(alignment, letters, fit)),
    }


def _selected_sites(alignment: CodonAlignment, letters: list[str], fit: Fit) -> Iterator[dict]:
    for branch, posteriors, selected in site_posteriors(alignment, fit):
        if selected is None:
            continue
        factors = posteriors.bayes_factors
        for site in np.flatnonzero(selected > 0.5).tolist():
            yield {
                "site": site + 1,
                "column": alignment.columns[site] + 1,
                "residue": letters[site],
                "probability": selected[site],
                "method": "BEB" if fit.beb else "NEB",
                "bayes_factor": None if factors is None else factors[site],
                "branch": branch,
            }


def _by_category(numbers: np.ndarray) -> dict[str, Any]:
    return dict(zip(CATEGORIES, numbers, strict=True))


def _contrast(test: RatioTest) -> dict[str, Any]:
    return {
        "null": test.null.model.name,
        "alternative": test.alternative.model.name,
        "tree": test.alternative.setting.number,
        "foreground": test.alternative.setting.foreground,
    }


def _test(test: RatioTest) -> dict[str, Any]:
    return _contrast(test) | {
        "statistic": test.statistic,
        "df": test.df,
        "distribution": test.distribution,
        "basis": "asymptotic" if test.is_asymptotic else "conventional",
        "p_value": test.p_value,
        "p_value_chibar2": test.mixture_p_value,
        "p_value_holm": test.holm_p_value,
        "prd": test.prd,
        "processes": test.processes,
    }


def _simulated(result: SimulatedTest) -> dict[str, Any]:
    return _contrast(result.test) | {
        "generator": result.generator,
        "replicates": len(result.draws),
        "failed": result.n_failed,
        "rejections": result.n_rejections,
        "median": result.median,
        "percentile_95": result.upper,
        "p_value": result.p_value,
    }


def _load(result: SimulatedTest) -> dict[str, Any]:
    return _simulated(result) | {
        "prd": result.observed,
        "pl": result.draws,
        "exceeds_load": result.exceeds,
        "verdict": verdict(result),
        "generator_constants": result.constants,
        "realism": [row._asdict() | {"passes": row.passes} for row in result.realism],
    }


def _bootstrap(result: SimulatedTest) -> dict[str, Any]:
    return _simulated(result) | {"statistic": result.observed, "statistics": result.draws}
