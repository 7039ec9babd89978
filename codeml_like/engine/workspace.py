"""Memory, kernels and threads, kept from one evaluation to the next."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from threading import get_ident
from typing import Any, NamedTuple
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np

from . import _pruning, _pruning_single
from .process import StateSpace
lazy from . import _crew

WIDEST_VECTOR = 64  # bytes, which is also a cache line
# NumPy asks for huge pages for large arrays, and fresh small pages cost more than a short fit.
# Pages that are never touched cost nothing.
_LARGE = 64 << 20
LOG_ZERO = -1e6  # stands for the log of a likelihood of 0, which must not become NaN


class Precision(NamedTuple):
    dtype: np.dtype
    pruning: Any  # the kernels' module
    smallest: float  # a likelihood below this has no gradient, since its inverse might overflow


DOUBLE = Precision(np.dtype(np.double), _pruning, 1e-290)
SINGLE = Precision(np.dtype(np.single), _pruning_single, 1e-30)


def padded(n_states: int) -> int:
    """The width of a row: a whole number of vectors in either precision."""
    unit = 4 if n_states <= 4 else 8 if n_states <= 24 else 16
    return -(-n_states // unit) * unit


def aligned_zeros(size: int, dtype: np.dtype) -> np.ndarray:
    memory = np.zeros(size * dtype.itemsize + WIDEST_VECTOR, dtype=np.uint8)
    skip = -memory.__array_interface__["data"][0] % WIDEST_VECTOR
    return memory[skip : skip + size * dtype.itemsize].view(dtype)


class Graph(NamedTuple):
    """Which tasks wait for which, as pyx/crew.pyx describes."""

    waiting: np.ndarray
    starts: np.ndarray
    followers: np.ndarray
    seats: np.ndarray
    homes: np.ndarray

    @staticmethod
    def of(edges: Sequence[tuple[int, int]], seats: Sequence[int]) -> Graph:
        earlier, later = np.array(sorted(edges)).T
        waiting = np.bincount(later, minlength=len(seats))
        starts = np.searchsorted(earlier, np.arange(len(seats) + 1))
        parts = (waiting, starts, later, seats, [-1] * (len(seats) + 1))
        return Graph(*(np.array(part, np.intc) for part in parts))


class Workspace:
    """Shared by the likelihoods of one job, which must be evaluated one at a time.

    `widest_vector` caps the instruction set, so that tests can reach every one.
    """

    def __init__(self, threads: int = 1, widest_vector: int = WIDEST_VECTOR) -> None:
        self.threads = threads
        self._widest_vector = widest_vector
        self._buffers: dict[Hashable, np.ndarray] = {}
        self._exponentiators: dict[Hashable, tuple[StateSpace, Any]] = {}
        self._helpers: dict[int, Any] = {}

    def vector_bytes(self, space: StateSpace, precision: Precision, side_by_side: int = 1) -> int:
        row = side_by_side * padded(space.n_states) * precision.dtype.itemsize
        return min(self._widest_vector, row & -row)

    def shared(self, name: Hashable, size: int, precision: Precision) -> np.ndarray:
        """Room for `size` numbers, with whatever it last held."""
        n_bytes = size * precision.dtype.itemsize
        if name not in self._buffers or len(self._buffers[name]) < n_bytes:
            self._buffers.pop(name, None)
            self._buffers[name] = aligned_zeros(max(2 * n_bytes, _LARGE), np.dtype(np.uint8))
        return self._buffers[name][:n_bytes].view(precision.dtype)

    def private(self, size: int, precision: Precision) -> np.ndarray:
        """Like `shared`, but the calling thread's own."""
        return self.shared(get_ident(), size, precision)

    def exponentiator(self, space: StateSpace, precision: Precision, helper: int = 0) -> Any:
        """The calling thread's own, or that of one of the crew's helpers."""
        key = (id(space), precision is SINGLE, helper or get_ident())
        if key not in self._exponentiators:
            kernel = precision.pruning.Exponentiator(
                space.sources,
                space.targets,
                space.n_states,
                padded(space.n_states),
                self.vector_bytes(space, precision),
                partial(aligned_zeros, dtype=precision.dtype),
            )
            # Holding the space keeps its id from being used again.
            self._exponentiators[key] = (space, kernel)
        return self._exponentiators[key][1]

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        if self.threads == 1 or len(items) == 1:
            return [work(item) for item in items]
        return list(self._pool.map(work, items))

    def share_out(self, work: Any, graph: Graph, threads: int) -> None:
        for number in range(1, threads):
            if number not in self._helpers or self._helpers[number].done():
                self._helpers[number] = self._pool.submit(self._crew.help, number)
        self._crew.run(work, threads, graph.waiting.copy(), *graph[1:])

    @cached_property
    def _crew(self) -> Any:
        return _crew.Crew()

    @cached_property
    def _pool(self) -> Any:
        return ThreadPoolExecutor(self.threads)
