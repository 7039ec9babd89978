"""The unit of work for one thread: a few site classes over one block of patterns."""

from typing import Any, NamedTuple

import numpy as np

from . import _patterns, _pruning
from .autodiff import plain
from .plan import NONE, BlockRows, TipSums, Traversal
from .process import Classes
from .workspace import Precision, Workspace, padded


class Slopes(NamedTuple):
    """The gradient of lnL in the numbers of one group of classes."""

    rates: np.ndarray
    times: np.ndarray
    roots: np.ndarray  # (n_classes, n_states), or padded
    blend: np.ndarray


def zero_slopes(classes: Classes) -> Slopes:
    return Slopes(
        np.zeros(classes.rates.shape),
        np.zeros(classes.times.shape),
        np.zeros(classes.roots.shape, classes.roots.dtype),
        np.zeros(0 if classes.blend is None else len(classes.blend)),
    )


class Schedule(NamedTuple):
    """The pruning steps of some classes, whatever the patterns."""

    members: np.ndarray  # the classes, counted within their group
    steps: np.ndarray  # rows of (node, left step, right step, transition)
    transitions: np.ndarray  # rows of (matrix, clock, node)


def schedule(traversal: Traversal, classes: Classes, members: np.ndarray) -> Schedule:
    matrices, clocks = (
        np.ascontiguousarray(table[members].T, dtype=np.intc)
        for table in (classes.matrices, classes.clocks)
    )
    return Schedule(
        members, *_patterns.class_steps(traversal.children, traversal.branches, matrices, clocks)
    )


class Strand:
    """Lays a schedule out in a store of rows, and runs the kernels on it."""

    def __init__(
        self, work: Schedule, rows: BlockRows, sums: TipSums, classes: Classes, workspace: Workspace
    ) -> None:
        self.members = work.members
        self._workspace = workspace
        self._space = classes.space
        n_states, n_classes = classes.space.n_states, len(work.members)
        self._width = padded(n_states)
        self._n_patterns = int(rows.n_rows[-1])

        node, left, right, transition = work.steps.T
        is_tip = left == NONE
        n_rows = rows.n_rows[node]
        n_sums = np.zeros(len(rows.n_rows), dtype=np.intp)
        n_sums[: len(sums.counts)] = sums.counts

        # After the row of ones come the transition matrices, a tip's followed by its sums, and
        # then the inner nodes' messages. A tip's message is the end of its matrix and sums.
        heights = n_states + n_sums[work.transitions[:, 2]]
        matrix_ends = 1 + heights.cumsum()
        matrix_at = np.append(matrix_ends - heights, NONE)
        stored = np.where(is_tip, 0, n_rows)
        stored[-n_classes:] = 0
        message_ends = matrix_ends[-1] + stored.cumsum()
        message = np.where(is_tip, matrix_ends[transition], message_ends) - n_rows
        message[-n_classes:] = np.arange(n_classes)
        self._n_rows = int(message_ends[-1])

        child_at, child_size = np.append(message, 0), np.append(n_rows, 1)
        steps = np.stack(
            [
                message,
                n_rows,
                matrix_at[transition],
                np.where(is_tip, NONE, child_at[left]),
                child_at[right],
                child_size[left],
                child_size[right],
                np.where(is_tip, (n_sums.cumsum() - n_sums)[node], rows.starts[node]),
                n_sums[node],
            ],
            axis=1,
        )
        self._layout = (steps, rows.below, sums.starts, sums.states, n_classes, n_states)
        self._pruners: dict[Precision, Any] = {}
        wanted = np.column_stack([work.transitions[:, :2], matrix_at[:-1]])
        if classes.blend is not None:
            # The parts of the blended matrices come last in the store.
            self._blends = (matrix_at[:-1], self._n_rows)
            n_parts = len(plain(classes.blend))
            wanted, parts = wanted.repeat(n_parts, axis=0), np.arange(len(wanted) * n_parts)
            wanted[:, 0] += parts % n_parts
            wanted[:, 2] = self._n_rows + n_states * parts
            self._n_rows += n_states * len(parts)
        self.matrices = slice(int(wanted[:, 0].min()), int(wanted[:, 0].max()) + 1)  # all it uses
        wanted[:, 0] -= self.matrices.start
        self._wanted = wanted[np.argsort(wanted[:, 0], kind="stable")]
        self.size = self._n_rows * self._width  # of its store
        self._scratch_size = _pruning.scratch_size(n_states, self._width)

    def forward(
        self, classes: Classes, store: np.ndarray | None, precision: Precision
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each member's pattern likelihoods, as numbers and powers of two.

        `classes` holds plain arrays, with one padded row of root frequencies per class.
        `store` is of use only if `backward` is to follow.
        """
        scratch, own = self._private(precision)
        store = own if store is None else store
        shape = (len(self.members), self._n_patterns)
        likelihoods, powers = np.empty(shape, precision.dtype), np.empty(shape, np.intc)
        self._store_transitions(classes, store, precision)
        exponents = np.empty(self._n_rows, np.intc)
        self._pruner(precision).forward(
            store, exponents, scratch, classes.roots[self.members], likelihoods, powers
        )
        return likelihoods, powers

    def backward(
        self, classes: Classes, store: np.ndarray | None, seeds: np.ndarray, precision: Precision
    ) -> Slopes:
        """The gradient of sum(seeds * likelihoods), after `forward` has filled any `store`."""
        if store is None:
            store = self._workspace.private(self.size, precision, "store")
            self.forward(classes, store, precision)
        scratch, adjoints = self._private(precision)
        rates, roots = classes.rates[self.matrices], classes.roots[self.members]
        slopes = zero_slopes(classes._replace(rates=rates, roots=roots))
        self._pruner(precision).backward(store, adjoints, scratch, roots, seeds, slopes.roots)
        if classes.is_discrete:
            own = adjoints.reshape(-1, self._width)[self._matrix_rows(), : self._space.n_states]
            np.add.at(slopes.rates, self._wanted[:, 0], own.swapaxes(1, 2))
            return slopes
        exponentiator = self._workspace.exponentiator(self._space, precision)
        if classes.blend is not None:
            exponentiator.reverse_blend(classes.blend, *self._blends, store, adjoints, slopes.blend)
        exponentiator.backward(
            rates, classes.times, self._wanted, adjoints, slopes.rates, slopes.times
        )
        return slopes

    def _store_transitions(self, classes: Classes, store: np.ndarray, precision: Precision) -> None:
        rates = classes.rates[self.matrices]
        if classes.is_discrete:
            rows, at = store.reshape(-1, self._width), self._matrix_rows()
            rows[at] = 0
            rows[at, : self._space.n_states] = rates[self._wanted[:, 0]].swapaxes(1, 2)
            return
        exponentiator = self._workspace.exponentiator(self._space, precision)
        exponentiator.forward(rates, classes.times, self._wanted, store)
        if classes.blend is not None:
            exponentiator.blend(classes.blend, *self._blends, store)

    def _matrix_rows(self) -> np.ndarray:
        return self._wanted[:, 2:] + np.arange(self._space.n_states)

    def _private(self, precision: Precision) -> tuple[np.ndarray, np.ndarray]:
        memory = self._workspace.private(self._scratch_size + self.size, precision)
        return memory[: self._scratch_size], memory[self._scratch_size :]

    def _pruner(self, precision: Precision) -> Any:
        if precision not in self._pruners:
            vector_bytes = self._workspace.vector_bytes(self._space, precision)
            self._pruners[precision] = precision.pruning.Pruner(
                *self._layout, self._width, vector_bytes
            )
        return self._pruners[precision]
