"""Every site's posteriors under every mixture, as one tab-separated table."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..analyses.results import Results, SitePosteriors
from .cells import text_cell
from .text import first_residues, site_posteriors

_COLUMNS = (
    "dataset tree model foreground method site column residue p_selected mean_omega sd_omega "
    "best_class class_probabilities p_switching mean_synonymous mean_nonsynonymous "
    "mean_difference bayes_factor"
)


def _numbers(column: np.ndarray | None, n_sites: int, form: str = "%.5f") -> list[str]:
    return [""] * n_sites if column is None else [form % x for x in column.tolist()]


def sites_table(results: Results) -> Iterator[str]:
    yield _COLUMNS.replace(" ", "\t") + "\n"
    for number, dataset in enumerate(results.datasets, 1):
        if not dataset.fits:
            continue
        alignment = dataset.alignment
        columns = zip((alignment.columns + 1).tolist(), first_residues(alignment), strict=True)
        places = [f"{site}\t{column}\t{letter}" for site, (column, letter) in enumerate(columns, 1)]
        for fit in dataset.fits:
            method = "BEB" if fit.beb else "NEB"
            for branch, posteriors, selected in site_posteriors(alignment, fit):
                foreground = text_cell(branch or fit.setting.foreground or "")
                start = f"{number}\t{fit.setting.number}\t{fit.model.name}\t{foreground}\t{method}"
                for fields in zip(places, *_fields(posteriors, selected), strict=True):
                    yield "\t".join((start, *fields)) + "\n"


def _fields(posteriors: SitePosteriors, selected: np.ndarray | None) -> list[Iterable[str]]:
    classes, rates = posteriors.classes, posteriors.rates
    n_sites, form = len(classes), ";".join(["%.5f"] * classes.shape[1])
    means = (*rates[:2], rates.nonsynonymous - rates.synonymous) if rates else (None,) * 3
    return [
        *(_numbers(x, n_sites) for x in (selected, posteriors.mean_omega, posteriors.sd_omega)),
        map(str, (classes.argmax(axis=1) + 1).tolist()),
        (form % tuple(shares) for shares in classes.tolist()),
        *(_numbers(x, n_sites) for x in (posteriors.switching, *means)),
        _numbers(posteriors.bayes_factors, n_sites, "%.5g"),
    ]
