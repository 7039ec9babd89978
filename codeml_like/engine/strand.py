"""The unit of work for one thread: a few site classes over one block of patterns."""

from typing import NamedTuple

import numpy as np

from . import _patterns, _pruning
from .plan import NONE, BlockRows, TipSums, Traversal
from .process import Classes
from .workspace import Workspace, padded


class Slopes(NamedTuple):
    """The gradient of lnL in the numbers of one group of classes."""

    rates: np.ndarray
    times: np.ndarray
    roots: np.ndarray  # (n_classes, padded width)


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
        lanes = workspace.lanes(classes.space)
        self._pruner = _pruning.Pruner(
            steps, rows.below, sums.starts, sums.states, n_classes, n_states, self._width, lanes
        )
        wanted = np.column_stack([work.transitions[:, :2], matrix_at[:-1]])
        self._wanted = wanted[np.argsort(wanted[:, 0], kind="stable")]

    @property
    def size(self) -> int:
        """The doubles in this strand's store."""
        return self._n_rows * self._width

    def forward(self, classes: Classes, store: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each member's pattern likelihoods, as numbers and powers of two.

        `classes` holds plain arrays, with one padded row of root frequencies per class.
        """
        shape = (len(self.members), self._n_patterns)
        likelihoods, powers = np.empty(shape), np.empty(shape, dtype=np.intc)
        exponentiator = self._workspace.exponentiator(self._space)
        exponentiator.forward(classes.rates, classes.times, self._wanted, store)
        self._pruner.forward(
            store,
            np.empty(self._n_rows, dtype=np.intc),
            self._scratch(),
            classes.roots[self.members],
            likelihoods,
            powers,
        )
        return likelihoods, powers

    def backward(self, classes: Classes, store: np.ndarray, seeds: np.ndarray) -> Slopes:
        """The gradient of sum(seeds * likelihoods), after `forward` has filled `store`."""
        roots = classes.roots[self.members]
        slopes = Slopes(*(np.zeros(x.shape) for x in (classes.rates, classes.times, roots)))
        adjoints = self._workspace.private("adjoints", self.size)
        self._pruner.backward(store, adjoints, self._scratch(), roots, seeds, slopes.roots)
        self._workspace.exponentiator(self._space).backward(
            classes.rates, classes.times, self._wanted, adjoints, slopes.rates, slopes.times
        )
        return slopes

    def _scratch(self) -> np.ndarray:
        size = _pruning.scratch_size(self._space.n_states, self._width)
        return self._workspace.private("scratch", size)
