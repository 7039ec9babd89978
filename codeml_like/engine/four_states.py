"""Pruning on four states, where one call to a kernel takes all classes over a block of patterns."""

from typing import Any

import numpy as np

from . import _mixtures, _pruning
from .autodiff import plain
from .patterns import Patterns
from .plan import BlockRows, Traversal
from .process import Classes, Process, Slopes
from .workspace import DOUBLE, LOG_ZERO, Precision, Workspace

_NO_BLEND = np.zeros(0)


def suits(process: Process) -> bool:
    group, *others = process.groups
    return _pruning.HAS_QUADS and group.space.n_states == 4 and group.blend is None and not others


class FourStates:
    """Transition matrices are cheap here, so all blocks share one table in double precision."""

    def __init__(
        self,
        patterns: Patterns,
        traversal: Traversal,
        blocks: list[BlockRows],
        like: Classes,
        workspace: Workspace,
    ) -> None:
        self._counts, self._traversal, self._blocks = patterns.counts, traversal, blocks
        self._workspace, self._space = workspace, like.space
        self._n_classes = len(like.matrices)
        self._pruners: dict[bool, list[tuple[Any, slice]]] = {}
        n_observable = patterns.compatible.shape[1]
        self._sets = np.concatenate(
            [np.ones((1, n_observable)), np.eye(n_observable), patterns.compatible]
        ).take(like.space.shown, axis=1)

        if like.is_discrete:
            n_transitions = len(plain(like.rates))
            self._transition_of = np.ascontiguousarray(like.matrices, dtype=np.intp)
        else:
            n_transitions = like.matrices.size
            self._transition_of = np.arange(n_transitions).reshape(like.matrices.shape)
            wanted = np.array([like.matrices, like.clocks, 4 * self._transition_of], np.intp)
            order = like.matrices.argsort(axis=None, kind="stable")
            self._wanted = wanted.reshape(3, -1).T.take(order, axis=0)
            self._used = np.flatnonzero(np.bincount(self._wanted[:, 0]))
        self._numbers = np.empty(5 * self._n_classes + 16 * n_transitions)
        self._weights, self._roots, self._transitions = self._parts(self._numbers)

    def by_class(self, process: Process, precision: Precision) -> np.ndarray:
        self._load(process)
        logs = np.empty((self._n_classes, len(self._counts)))

        def prune(task: tuple[Any, slice]) -> None:
            pruner, block = task
            room = self._workspace.private(pruner.size, precision)
            pruner.by_class(self._numbers, room, logs[:, block])

        self._workspace.map(prune, self._tasks(precision))
        return logs

    def by_pattern(self, process: Process, precision: Precision) -> np.ndarray:
        self._load(process)
        return self._evaluate(process, precision, None)

    def differentiate(
        self, process: Process, precision: Precision
    ) -> tuple[np.ndarray, np.ndarray, list[Slopes]]:
        """The patterns' lnL, and the gradient in the weights and in the group's numbers."""
        rates, times = self._load(process)
        total = np.zeros(len(self._numbers))
        by_pattern = self._evaluate(process, precision, total)
        by_weights, by_roots, by_transitions = self._parts(total)
        by_times: np.ndarray = np.zeros(times.shape)
        by_rates: np.ndarray
        if process.groups[0].is_discrete:
            by_rates = by_transitions.reshape(-1, 4, 4).swapaxes(1, 2)
        else:
            by_rates, by_wanted = np.zeros(rates.shape), np.zeros(len(self._wanted))
            by_used = by_rates[self._used]
            self._workspace.exponentiator(self._space, DOUBLE).backward(
                rates, times, self._wanted, by_transitions, by_used, by_wanted
            )
            by_rates[self._used] = by_used
            by_times = np.bincount(self._wanted[:, 1], by_wanted, len(times))
        return by_pattern, by_weights, [Slopes(by_rates, by_times, by_roots, _NO_BLEND)]

    def _parts(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights, the root frequencies and the transposed transition matrices."""
        n = self._n_classes
        return numbers[:n], numbers[n : 5 * n].reshape(n, 4), numbers[5 * n :]

    def _load(self, process: Process) -> tuple[np.ndarray, np.ndarray]:
        group = process.groups[0]
        self._roots[:] = plain(group.roots)
        rates = np.ascontiguousarray(plain(group.rates), dtype=float)
        times = np.ascontiguousarray(plain(group.times), dtype=float)
        if group.is_discrete:
            self._transitions.reshape(-1, 4, 4)[:] = rates.swapaxes(1, 2)
        else:
            exponentiator = self._workspace.exponentiator(self._space, DOUBLE)
            exponentiator.forward(rates, times, self._wanted, self._transitions)
        return rates, times

    def _evaluate(
        self, process: Process, precision: Precision, total: np.ndarray | None
    ) -> np.ndarray:
        """The patterns' lnL. Its gradient in the numbers is added to `total`, if there is one."""
        self._weights[:] = plain(process.weights)
        workspace, by_pattern = self._workspace, np.empty(len(self._counts))

        def prune(task: tuple[Any, slice]) -> np.ndarray | None:
            pruner, block = task
            slopes = None if total is None else np.zeros(len(total))
            room = workspace.private(pruner.size, precision)
            pruner.evaluate(self._numbers, room, by_pattern[block], slopes)
            return slopes

        # Waves bound the memory that the blocks' gradients take.
        tasks, step = self._tasks(precision), 4 * workspace.threads
        for first in range(0, len(tasks), step):
            for slopes in workspace.map(prune, tasks[first : first + step]):
                if total is not None:
                    total += slopes
        return by_pattern

    def _tasks(self, precision: Precision) -> list[tuple[Any, slice]]:
        key = precision is DOUBLE
        if key not in self._pruners:
            side_by_side = 1 << (self._n_classes - 1).bit_length()
            vector_bytes = self._workspace.vector_bytes(self._space, precision, side_by_side)
            limits = (precision.smallest, LOG_ZERO, _mixtures.LARGEST_RATIO)
            common = (self._sets, self._transition_of, vector_bytes, *limits)
            self._pruners[key] = [
                (
                    precision.pruning.QuadPruner(
                        self._traversal, rows, self._counts[rows.patterns], *common
                    ),
                    rows.patterns,
                )
                for rows in self._blocks
            ]
        return self._pruners[key]
