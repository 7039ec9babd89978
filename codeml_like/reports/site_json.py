"""The results on nucleotides or amino acids as strict JSON."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..analyses.site_results import SiteDatasetResult, SiteFit, SiteResults
from .json_file import common_dataset, common_fit, document
lazy from ..engine import _formatting
lazy from .embedding_report import embedding_json


def site_json_text(results: SiteResults) -> Iterator[str]:
    job = results.job
    settings = {"tree_lengths": job.options.timing, "compression": job.options.compression}
    datasets = [site_dataset_fields(result) for result in results.datasets]
    return document(settings | {"seed": job.seed}, results.warnings, datasets)


def _rows(distances: Iterable[np.ndarray]) -> Iterator[str]:
    """The general encoder would take longer over these than their estimation does."""
    for row in distances:
        yield f", [{_formatting.format_numbers(row, 0, 6, ord(','))[1:]}]"


def site_dataset_fields(result: SiteDatasetResult) -> dict[str, Any]:
    dataset, alignment = result.dataset, result.dataset.alignment
    fields = common_dataset(alignment, result, result.bootstrap) | {
        "part": dataset.part,
        "states": alignment.alphabet.states,
        "fits": [common_fit(alignment, fit) | _own(fit) for fit in result.fits],
    }
    if result.embedding:
        fields |= embedding_json(result.embedding)
    if result.distances is not None:
        fields["distances"] = _rows(result.distances)
    return fields


def _own(fit: SiteFit) -> dict[str, Any]:
    return {
        "counted_frequencies": fit.n_counted,
        "partitions": [
            {
                "rate": partition.rate,
                "frequencies": partition.frequencies,
                "rate_matrix": partition.matrix,
                "class_weights": partition.class_weights,
                "class_rates": partition.class_rates,
            }
            for partition in fit.partitions
        ],
    }
