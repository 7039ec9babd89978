"""One triad: the staged fits, and the checks of each edge."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .checks import check_matrix
from .climbs import Estimate
from .labels import is_diagonal_largest
from .nearest import nearest_rate_matrix
from .results import EdgeResult, TriadResult
from .search import Fits, Mixed, staged_fits
from .tables import n_variable, table_problem

_EDGES = (0, 1, 2)
_RARE = 5  # sites expected to have a state at the inner node


def unfit_for_triad(counts: np.ndarray) -> str | None:
    """Why a table cannot be analysed."""
    if not counts.sum():
        return "every site has a gap or an ambiguity"
    return None if n_variable(counts) else "the sequences are identical"


def fit_triad(counts: np.ndarray, threshold: float) -> list[Any]:
    """All that is slow to find, in lists that a journal can hold."""
    fits = staged_fits(table_problem(counts), _EDGES)
    nearest = []
    for matrix in fits.discrete.matrices:
        found = None if check_matrix(matrix, threshold).embeddable else nearest_rate_matrix(matrix)
        nearest.append(found and [found.rates.tolist(), found.distance])
    return [
        [fit.as_lists() for fit in (fits.homogeneous, fits.discrete, fits.continuous) if fit],
        [[estimate.as_lists(), *stages] for estimate, *stages in fits.mixed.values()],
        nearest,
    ]


def triad_result(
    fitted: Sequence[Any],
    taxa: tuple[str, ...],
    states: tuple[str, ...],
    n_sites: int,
    threshold: float,
) -> tuple[TriadResult, list[Estimate]]:
    """From what `fit_triad` returns. Also each edge's mixed model, to simulate from."""
    homogeneous, discrete, continuous = map(Estimate.from_lists, fitted[0])
    mixed = [Mixed(Estimate.from_lists(lists), *stages) for lists, *stages in fitted[1]]
    fits = Fits(homogeneous, discrete, continuous, dict(enumerate(mixed)))
    edges = tuple(
        EdgeResult(
            taxon=taxa[e],
            matrix=discrete.matrices[e],
            checks=check_matrix(discrete.matrices[e], threshold),
            is_diagonal_largest=is_diagonal_largest(discrete.matrices[e]),
            nearest_rates=nearest and np.array(nearest[0]),
            nearest_distance=nearest and nearest[1],
            mixed_log_likelihood=mixed[e].estimate.log_likelihood,
            mixed_rates=mixed[e].estimate.rates[e],
            statistic=fits.statistic(e),
            is_stable=mixed[e].is_stable,
            converged=discrete.converged and mixed[e].estimate.converged,
        )
        for e, nearest in enumerate(fitted[2])
    )
    triad = TriadResult(
        taxa=taxa,
        n_sites=n_sites,
        states=states,
        root=discrete.root,
        discrete_log_likelihood=discrete.log_likelihood,
        continuous_log_likelihood=continuous.log_likelihood,
        homogeneous_log_likelihood=homogeneous.log_likelihood,
        has_rare_state=bool(discrete.root.min() * n_sites < _RARE),
        edges=edges,
    )
    return triad, [fit.estimate for fit in mixed]
