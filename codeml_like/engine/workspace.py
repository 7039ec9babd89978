"""Memory and threads, kept from one evaluation to the next."""

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from . import _exponential
from .process import StateSpace

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_LANES = 8
_CACHE_LINE = 64
# NumPy asks for huge pages from this size up, and fresh small pages cost more than a short fit.
_HUGE_PAGES = 4 << 20


def padded(n_states: int) -> int:
    """The width of a row: a whole number of vectors."""
    return 4 if n_states <= 4 else -(-n_states // MAX_LANES) * MAX_LANES


def aligned_zeros(size: int) -> np.ndarray:
    memory = np.zeros(size + _CACHE_LINE // 8)
    skip = -memory.__array_interface__["data"][0] % _CACHE_LINE // 8
    return memory[skip : skip + size]


class Workspace:
    """Shared by the likelihoods of one job, which must be evaluated one at a time.

    `lanes` caps the width of the vector instructions, so that tests can reach every set.
    """

    def __init__(self, threads: int = 1, lanes: int = MAX_LANES) -> None:
        self.threads = threads
        self._lanes = lanes
        self._buffers: dict[Hashable, np.ndarray] = {}
        self._exponentiators: dict[Hashable, tuple[StateSpace, Any]] = {}
        self._pool: Any = None

    def lanes(self, space: StateSpace) -> int:
        return min(self._lanes, padded(space.n_states))

    def shared(self, name: str, size: int) -> np.ndarray:
        """At least `size` doubles with whatever they last held, cut to that size."""
        return self._buffer(name, size)

    def private(self, name: str, size: int) -> np.ndarray:
        """Like `shared`, but the calling thread's own."""
        return self._buffer((name, threading.get_ident()), size)

    def exponentiator(self, space: StateSpace) -> Any:
        key = (id(space), threading.get_ident())
        if key not in self._exponentiators:
            n = space.n_states
            kernel = _exponential.Exponentiator(
                space.sources, space.targets, n, padded(n), self.lanes(space), aligned_zeros
            )
            # Holding the space keeps its id from being used again.
            self._exponentiators[key] = (space, kernel)
        return self._exponentiators[key][1]

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if self.threads == 1 or len(items) == 1:
            return [work(item) for item in items]
        if self._pool is None:
            from concurrent.futures import ThreadPoolExecutor

            self._pool = ThreadPoolExecutor(self.threads)
        return list(self._pool.map(work, items))

    def _buffer(self, key: Hashable, size: int) -> np.ndarray:
        if key not in self._buffers or len(self._buffers[key]) < size:
            # Untouched pages cost nothing, so leave room for the larger models to come.
            self._buffers.pop(key, None)
            self._buffers[key] = aligned_zeros(max(size + size // 4, 8 * _HUGE_PAGES // 8))
        return self._buffers[key][:size]
