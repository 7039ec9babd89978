"""Every site's posteriors under every mixture, as one tab-separated table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..analyses.results import Results, SitePosteriors
from .cells import text_cell
from .long_tables import long_table
from .text import first_residues, site_posteriors

_COLUMNS = (
    "dataset tree model foreground method site column residue p_selected mean_omega sd_omega "
    "best_class class_probabilities p_switching mean_synonymous mean_nonsynonymous "
    "mean_difference bayes_factor"
)


def sites_table(results: Results) -> Iterator[str]:
    yield _COLUMNS.replace(" ", "\t") + "\n"
    for number, dataset in enumerate(results.datasets, 1):
        if not dataset.fits:
            continue
        alignment = dataset.alignment
        sites, residues = np.arange(alignment.n_sites), first_residues(alignment)
        for fit in dataset.fits:
            method = "BEB" if fit.beb else "NEB"
            for branch, posteriors, selected in site_posteriors(alignment, fit):
                foreground = text_cell(branch or fit.setting.foreground or "")
                start = f"{number}\t{fit.setting.number}\t{fit.model.name}\t{foreground}\t{method}"
                labels = [*residues, start]
                cells = [("%s", np.full(len(sites), len(residues))), ("%d", sites + 1)]
                cells += [("%d", alignment.columns + 1), ("%s", sites)]
                cells += _cells(posteriors, selected, labels)
                form = "\t".join("" if values is None else own for own, values in cells) + "\n"
                columns = [c for _, x in cells if x is not None for c in np.atleast_2d(x)]
                yield from long_table(form, columns, labels)


def _cells(
    posteriors: SitePosteriors, selected: np.ndarray | None, labels: list[str]
) -> list[tuple[str, Any]]:
    """The format and the values of each column, or None if it is empty. Adds to `labels`."""
    classes, rates, factors = posteriors.classes, posteriors.rates, posteriors.bayes_factors
    means = (*rates[:2], rates.nonsynonymous - rates.synonymous) if rates else (None,) * 3
    if factors is not None:
        labels += [f"{factor:.5g}" for factor in factors.tolist()]
        factors = np.arange(len(labels) - len(factors), len(labels))
    return [
        *(("%.5f", x) for x in (selected, posteriors.mean_omega, posteriors.sd_omega)),
        ("%d", classes.argmax(axis=1) + 1),
        (";".join(["%.5f"] * classes.shape[1]), classes.T),
        *(("%.5f", x) for x in (posteriors.switching, *means)),
        ("%s", factors),
    ]
