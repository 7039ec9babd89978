"""Every site's posteriors under every mixture, as one tab-separated table."""

from collections.abc import Iterator

import numpy as np

from ..analyses.results import Results
from ..data.messages import printable
from .text import first_residues

_COLUMNS = (
    "dataset tree model foreground method site column residue p_selected mean_omega sd_omega "
    "best_class class_probabilities p_switching"
)


def _cell(text: str) -> str:
    """A user's text, such that a spreadsheet does not take it for a formula or a quotation."""
    return ("'" if text.startswith(tuple('=+-@"')) else "") + printable(text)


def _numbers(column: np.ndarray | None, n_sites: int) -> list[str]:
    return [""] * n_sites if column is None else [f"{x:.5f}" for x in column.tolist()]


def sites_table(results: Results) -> Iterator[str]:
    yield _COLUMNS.replace(" ", "\t") + "\n"
    for number, dataset in enumerate(results.datasets, 1):
        alignment = dataset.alignment
        columns = zip((alignment.columns + 1).tolist(), first_residues(alignment), strict=True)
        places = [f"{site}\t{column}\t{letter}" for site, (column, letter) in enumerate(columns, 1)]
        for fit in dataset.fits:
            foreground = _cell(fit.setting.foreground or "")
            start = f"{number}\t{fit.setting.number}\t{fit.model.name}\t{foreground}"
            posteriors = fit.best_posteriors
            if posteriors is None:
                continue
            classes = posteriors.classes
            form = ";".join(["%.5f"] * classes.shape[1])
            method = "BEB" if fit.beb else "NEB"
            for fields in zip(
                places,
                _numbers(fit.selected, len(places)),
                _numbers(posteriors.mean_omega, len(places)),
                _numbers(posteriors.sd_omega, len(places)),
                map(str, (classes.argmax(axis=1) + 1).tolist()),
                (form % tuple(shares) for shares in classes.tolist()),
                _numbers(posteriors.switching, len(places)),
                strict=True,
            ):
                yield "\t".join((start, method, *fields)) + "\n"
