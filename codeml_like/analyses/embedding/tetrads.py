"""Whether assuming a continuous process changes the best tree of four sequences."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .results import TetradResult
from .search import staged_fits
from .tables import n_variable, table_problem

# The paper's demands
MIN_SITES = 300
MIN_VARIABLE = 0.1

_ORDERS = ((0, 1, 2, 3), (0, 2, 1, 3), (0, 3, 1, 2))
_TIE = 1e-4  # in lnL
_REFIT_EFFORT = 4


def unfit_for_tetrad(counts: np.ndarray) -> str | None:
    """Why a table cannot be analysed."""
    if counts.sum() < MIN_SITES:
        return f"fewer than {MIN_SITES} sites are complete"
    if n_variable(counts) < MIN_VARIABLE * counts.sum():
        return f"fewer than {MIN_VARIABLE:.0%} of the sites vary"
    return None


def fit_tetrad(counts: np.ndarray) -> list[Any]:
    """lnL by model and topology, and whether all converged, in lists that a journal can hold."""
    heights, converged = np.full((2, 3), -np.inf), np.zeros((2, 3), bool)

    def fit(topology: int, effort: int) -> None:
        fits = staged_fits(table_problem(counts.transpose(_ORDERS[topology])), effort=effort)
        for model, found in enumerate((fits.discrete, fits.continuous)):
            if found and found.log_likelihood > heights[model, topology]:
                heights[model, topology], converged[model, topology] = found[:2]

    for topology in range(3):
        fit(topology, 1)
    # A difference stands only once the trees in question have had a wider search.
    refitted: set[int] = set()
    while True:
        discrete, continuous = (set(_best(row)) for row in heights.tolist())
        pending = (discrete | continuous) - refitted
        if discrete & continuous or not pending:
            return [*heights.tolist(), bool(converged.all())]
        for topology in pending:
            fit(topology, _REFIT_EFFORT)
        refitted |= pending


def tetrad_result(fitted: Sequence[Any], taxa: tuple[str, ...], n_sites: int) -> TetradResult:
    """From what `fit_tetrad` returns."""
    discrete, continuous = tuple(fitted[0]), tuple(fitted[1])
    return TetradResult(
        taxa, n_sites, discrete, continuous, _best(discrete), _best(continuous), fitted[2]
    )


def _best(heights: Sequence[float]) -> tuple[int, ...]:
    return tuple(k for k, height in enumerate(heights) if height >= max(heights) - _TIE)
