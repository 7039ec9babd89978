"""Fits of trees on which each edge has any transition matrix, or the exponential of any rates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...engine import _triad

type Surface = Any  # of the kernel: a height, given root frequencies and matrices

TOLERANCE = 1e-9  # of lnL
_OFF_BOUND = 3e-3  # the square root of the least probability or rate at a start
_DIAGONAL = 0.7


class Estimate(NamedTuple):
    log_likelihood: float
    converged: bool
    root: np.ndarray  # (n_states,)
    matrices: np.ndarray  # (n_edges, n_states, n_states), a row for each state nearer the root
    rates: np.ndarray  # the same shape: Q with time absorbed, or zeros on a discrete edge

    def as_lists(self) -> list[Any]:
        return [*self[:2], *(array.tolist() for array in self[2:])]

    @classmethod
    def from_lists(cls, lists: Sequence[Any]) -> Estimate:
        return cls(lists[0], lists[1], *map(np.array, lists[2:]))


def highest(*estimates: Estimate) -> Estimate:
    """The first, unless another is higher by more than the climbs can resolve."""
    top = max(estimate.log_likelihood for estimate in estimates)
    return next(e for e in estimates if e.log_likelihood >= top - 100 * TOLERANCE)


def climb(
    surface: Surface,
    root: np.ndarray,
    blocks: np.ndarray,
    is_continuous: Sequence[bool] | np.ndarray,
    tolerance: float = TOLERANCE,
    times: np.ndarray | None = None,
    floor: float = _OFF_BOUND,
) -> Estimate:
    """From `blocks`, which has Q for each continuous edge and P for the others.

    With `times`, every edge runs the first edge's Q for a time of its own.
    """
    chart = _triad.Chart(surface, is_continuous, times is not None)
    path = _triad.Climb(chart, chart.coordinates(root, blocks, times, floor))
    converged = path.run(tolerance)
    return Estimate(path.height, converged, *chart.values(path.x))


def fit_discrete(surface: Surface, root: np.ndarray, matrices: np.ndarray) -> Estimate:
    """Barry & Hartigan's (1987) model."""
    return climb(surface, root, matrices, [False] * len(matrices))


def fit_continuous(surface: Surface, root: np.ndarray, rates: np.ndarray) -> Estimate:
    """The general continuous model."""
    return climb(surface, root, rates, [True] * len(rates))


def fit_mixed(surface: Surface, start: Estimate, edge: int, rates: np.ndarray) -> Estimate:
    """Only `edge` is continuous. It starts from `rates`."""
    blocks = start.matrices.copy()
    blocks[edge] = rates
    return climb(surface, start.root, blocks, np.arange(len(blocks)) == edge)


def fit_homogeneous(surface: Surface, frequencies: np.ndarray) -> Estimate:
    """One Q for the whole tree."""
    n, n_edges = surface.n, surface.n_edges
    rates = np.broadcast_to((frequencies + 1 / n) / 2, (n_edges, n, n))
    return climb(surface, frequencies, rates, [True] * n_edges, times=np.full(n_edges, 0.2))


def plain_matrices(surface: Surface) -> np.ndarray:
    """A start that is diagonally dominant, and that favours no change over another."""
    n = surface.n
    matrix = np.where(np.eye(n), _DIAGONAL, (1 - _DIAGONAL) / (n - 1))
    return np.tile(matrix, (surface.n_edges, 1, 1))


def em_step(
    surface: Surface, root: np.ndarray, matrices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each probability times its slope is an expected count. Those are the new weights."""
    _, root_slopes, slopes = surface.at(root, matrices)
    # The tiny weight keeps a row that no site uses as it was.
    at_root, joint = root * root_slopes, matrices * (slopes + 1e-100)
    return at_root / at_root.sum(), joint / joint.sum(axis=2, keepdims=True)
