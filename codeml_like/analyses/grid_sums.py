"""Sums over the grid of Bayes empirical Bayes, in pieces of bounded size.

The omegas of clades make the grid grow as 10 to their number. So their *levels*, an index into
each clade's axis, are taken a batch at a time, each with all of the rest of the grid.
"""

from collections.abc import Callable, Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from ..engine import _grid
from ..engine.parameters import Values
from ..models.base import Grid
from .gene import Objective

_NEGLIGIBLE = 1e-7  # of the posterior, in all the grid points that are passed over
_BATCH_POINTS = 10**6
_BATCH_LEVELS = 500

# From each pattern's probability of each row, the rows' classes and their omegas: what is wanted
# for each pattern. It must be linear in the probabilities.
Moments = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class _Piece(NamedTuple):
    omegas: np.ndarray  # (n_rows, n_branch_types), every class once
    class_of_row: np.ndarray
    members: np.ndarray  # (n_shared * n_levels, n_classes), the rows of each choice of omegas
    table: np.ndarray  # (n_rows, n_patterns), relative likelihoods
    logs: np.ndarray  # (n_shared, n_levels, n_weightings), lnL


class Sums(NamedTuple):
    """Posterior means and probabilities."""

    moments: np.ndarray
    by_weighting: np.ndarray
    by_shared: np.ndarray  # over the omega axes that are not of clades, the first slowest
    by_clade: np.ndarray  # (n_clades, 10)


class GridSums:
    def __init__(self, objective: Objective, values: Values, grid: Grid) -> None:
        self._objective, self._values, self._grid = objective, values, grid
        axes = list(grid.omega_axes.values())
        self._shared_axes = axes[: len(axes) - grid.n_clades]
        self.clade_axes = axes[len(self._shared_axes) :]
        self._is_kept = np.ones(prod(map(len, self._shared_axes)), dtype=bool)
        padding = ((0, -len(grid.weights) % 8), (0, 0))
        self._weights = np.ascontiguousarray(np.pad(grid.weights, padding, "edge").T)

    def log_masses(self, levels: np.ndarray) -> np.ndarray:
        """(n_shared, n_levels): the log of the likelihood, summed over the weightings."""
        pieces = (piece.logs for _, piece in self._pieces(levels))
        return np.concatenate([log_sum(logs, axis=2) for logs in pieces], axis=1)

    def keep_shared(self, is_kept: np.ndarray) -> None:
        """Pass over the other choices of the shared omegas from now on."""
        self._is_kept[self._is_kept] = is_kept

    def total(
        self,
        levels: np.ndarray,
        log_factors: np.ndarray,
        moments: Moments,
        thinned: Callable[[np.ndarray], np.ndarray] = lambda posterior: posterior,
    ) -> Sums:
        """With each of the `levels` counted by its factor. Sites are summed on `thinned` points."""
        sums, top = [np.zeros(1)] * len(Sums._fields), -np.inf
        for batch, piece in self._pieces(levels):
            logs = piece.logs + log_factors[batch, None]
            last_top, top = top, max(top, logs.max())
            sums = [part * np.exp(last_top - top) for part in sums]
            posterior = np.exp(np.maximum(logs - top, -100))
            n_points = len(levels) * posterior[:, 0].size
            least = _NEGLIGIBLE * (sums[1].sum() + posterior.sum()) / n_points
            significant = thinned(np.where(posterior > least, posterior, 0))
            rows = _grid.row_posteriors(
                self._weights, piece.members, piece.table, significant.reshape(-1, logs.shape[2])
            )
            by_choice, by_shared = posterior.sum(axis=2), np.zeros(len(self._is_kept))
            by_shared[self._is_kept] = by_choice.sum(axis=1)
            own = Sums(
                moments(rows, piece.class_of_row, piece.omegas),
                posterior.sum(axis=(0, 1)),
                by_shared,
                np.tensordot(by_choice.sum(axis=0), levels[batch, :, None] == np.arange(10), 1),
            )
            sums = [part + more for part, more in zip(sums, own, strict=True)]
        return Sums(*(part / sums[1].sum() for part in sums))

    def _pieces(self, levels: np.ndarray) -> Iterator[tuple[slice, _Piece]]:
        n_points = int(self._is_kept.sum()) * len(self._grid.weights)
        size = min(_BATCH_LEVELS, _BATCH_POINTS // n_points)
        for start in range(0, len(levels), size):
            batch = slice(start, start + size)
            yield batch, self._piece(levels[batch])

    def _piece(self, levels: np.ndarray) -> _Piece:
        omegas, class_of_row, members = self._distinct_classes(levels)
        logs = self._objective.at_other_omegas(self._values, omegas)
        largest, counts = logs.max(axis=0), self._objective.gene.patterns.counts
        table = np.exp(np.maximum(logs - largest, -600))
        totals = _grid.log_likelihoods(self._weights, members, table, counts) + counts @ largest
        totals = totals.reshape(-1, len(levels), totals.shape[1])[..., : len(self._grid.weights)]
        return _Piece(omegas, class_of_row, members, table, totals)

    def _distinct_classes(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        *shared, _ = np.meshgrid(*self._shared_axes, [0], indexing="ij", sparse=True)
        clades = [axis[column] for axis, column in zip(self.clade_axes, levels.T, strict=True)]
        held = [self._values[name] for name in self._grid.held]
        shape = (*map(len, self._shared_axes), len(levels))
        omegas, members = [], []
        class_of_row: list[int] = []
        for k, by_type in enumerate(self._grid.omegas(*shared, *clades, *held)):
            # A class varies only along the axes that it uses.
            variants = np.stack(np.broadcast_arrays(*by_type), axis=-1)
            rows = np.arange(variants[..., 0].size).reshape(variants.shape[:-1])
            own = np.broadcast_to(len(class_of_row) + rows, shape).reshape(-1, len(levels))
            members.append(own[self._is_kept].ravel())
            class_of_row += [k] * rows.size
            omegas.append(variants.reshape(rows.size, -1))
        return np.concatenate(omegas), np.array(class_of_row), np.stack(members, axis=1)


def log_sum(logs: np.ndarray, axis: int) -> np.ndarray:
    top = logs.max(axis=axis, keepdims=True)
    return np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)
