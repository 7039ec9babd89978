"""Differences between codons, with the paths between them weighted by their probabilities."""

import numpy as np

from ..engine.patterns import Patterns
from ..engine.workspace import DOUBLE, Workspace, padded
from .yn00_tables import DIFFERENCES, CodeTables


class PathWeigher:
    """For some pairs of sequences. Paths lead from `first` to `second`."""

    def __init__(
        self, tables: CodeTables, patterns: Patterns, first: np.ndarray, second: np.ndarray
    ) -> None:
        self._tables = tables
        starts, ends = patterns.codes[first], patterns.codes[second]
        self._pairs, sites = np.nonzero(tables.has_choice[starts, ends])
        self._codons = starts[self._pairs, sites], ends[self._pairs, sites]
        self._counts = patterns.counts[sites]

    def shifts(
        self,
        chosen: np.ndarray,
        frequencies: np.ndarray,
        values: np.ndarray,
        workspace: Workspace,
    ) -> np.ndarray:
        """(4, n_chosen): what weighting adds to the differences counted with equal paths.

        The `chosen` pairs, in order, have rows of `frequencies` and `values` t, kappa and omega.
        """
        tables, n_states = self._tables, frequencies.shape[1]
        is_used = np.isin(self._pairs, chosen)
        rows = np.searchsorted(chosen, self._pairs[is_used])
        codons = self._codons[0][is_used], self._codons[1][is_used]
        matrices = self._matrices(frequencies, values, workspace)
        # A position that does not differ is no step.
        matrices[:, range(n_states), range(n_states)] = 1
        paths, steps = tables.paths[codons], tables.steps[codons]
        targets = rows[:, None, None] * n_states + paths[..., 1:]
        cells = targets * matrices.shape[2] + paths[..., :-1]
        factors = matrices.take(cells)
        weights = factors[..., 0] * factors[..., 1] * factors[..., 2]
        weights *= paths[..., 0] != paths[..., 3]
        weighted = (weights[:, None] @ steps.astype(float))[:, 0].T / weights.sum(axis=1)
        shifts = np.nan_to_num(weighted - tables.pairs[..., DIFFERENCES][codons].T)
        return np.array([np.bincount(rows, s * self._counts[is_used], len(chosen)) for s in shifts])

    def _matrices(
        self, frequencies: np.ndarray, values: np.ndarray, workspace: Workspace
    ) -> np.ndarray:
        """P(t) under M0 for each pair, as the kernel stores it: transposed, in padded rows."""
        space, (times, kappa, omega) = self._tables.space, values
        by_kind = np.column_stack([kappa, np.ones(len(kappa)), kappa * omega, omega])
        rates = by_kind[:, self._tables.kinds] * frequencies[:, space.targets]
        rates /= (rates * frequencies[:, space.sources]).sum(axis=1, keepdims=True)
        each, n_states = np.arange(len(times)), space.n_states
        store = workspace.private(len(times) * n_states * padded(n_states), DOUBLE)
        wanted = np.column_stack([each, each, each * n_states]).astype(np.intp)
        exponentiator = workspace.exponentiator(space, DOUBLE)
        exponentiator.forward(np.ascontiguousarray(rates), times.copy(), wanted, store)
        return store.reshape(len(times), n_states, -1)
