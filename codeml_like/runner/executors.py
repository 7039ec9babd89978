"""Independent tasks in this process, in worker processes or on a Dask cluster."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, NamedTuple, Protocol
lazy import multiprocessing
lazy import signal
lazy import threading

lazy from .cluster import cluster

_PATIENCE = 2.0  # seconds between looks for workers that have joined a cluster
DIED = "its worker process died, perhaps for lack of memory."


class Outcome(NamedTuple):
    value: Any
    failure: str | None
    is_lost: bool = False  # the failure is the machine's, and not the task's


class Workers(NamedTuple):
    processes: int = 1  # on this machine
    scheduler: str | None = None  # the address of a Dask cluster to use in their place


class Pool(Protocol):
    def capacity(self) -> int:
        """How many tasks should be under way."""

    def start(self, work: Callable[[Any], Any], item: Any) -> Future: ...

    def outcome(self, finished: Future) -> Outcome: ...


def outcomes[Item](
    work: Callable[[Item], Any], items: Iterable[Item], workers: Workers, isolated: bool = False
) -> Generator[tuple[Item, Outcome]]:
    """As they finish. They start in the order given. `work` and `items` must be picklable.

    One worker is this process itself, unless the tasks are `isolated` so that it outlives them.
    """
    if not (workers.scheduler or isolated or (workers.processes > 1 and _may_start_processes())):
        yield from ((item, attempt(work, item)) for item in items)
        return
    waiting, running = iter(items), dict[Future, Item]()
    with _pool(workers) as pool:
        while True:
            for item in islice(waiting, max(pool.capacity() - len(running), 0)):
                running[pool.start(work, item)] = item
            if not running:
                return
            for future in wait(running, _PATIENCE, FIRST_COMPLETED).done:
                yield running.pop(future), pool.outcome(future)


def attempt[Item](work: Callable[[Item], Any], item: Item) -> Outcome:
    try:
        return Outcome(work(item), None)
    except MemoryError:
        return Outcome(None, "there is not enough memory.", is_lost=True)
    except Exception as error:
        return Outcome(None, str(error) or type(error).__name__)


def _may_start_processes() -> bool:
    """Dask's workers may not."""
    return not multiprocessing.current_process().daemon


@contextmanager
def _pool(workers: Workers) -> Iterator[Pool]:
    if workers.scheduler:
        with cluster(workers.scheduler) as pool:
            yield pool
    else:
        with ExitStack() as stack:
            yield _Processes(workers.processes, stack)


class _Processes:
    """Each process has an Executor of its own, since a death breaks every task of a shared one."""

    def __init__(self, count: int, stack: ExitStack) -> None:
        # Forking would copy the locks of whatever threads are running.
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._own_end = self._context.Pipe(duplex=False)
        self._count = count
        self._idle: list[Executor] = []
        self._busy: dict[Future, Executor] = {}
        stack.callback(self._close)

    def capacity(self) -> int:
        return self._count

    def start(self, work: Callable[[Any], Any], item: Any) -> Future:
        while True:
            if not self._idle:
                arguments = (self._lifeline,)
                self._idle.append(ProcessPoolExecutor(1, self._context, _start_worker, arguments))
            executor = self._idle.pop()
            try:
                future = executor.submit(attempt, work, item)
            except BrokenExecutor:  # it died between two tasks
                executor.shutdown()
            else:
                self._busy[future] = executor
                return future

    def outcome(self, finished: Future) -> Outcome:
        executor = self._busy.pop(finished)
        if isinstance(finished.exception(), BrokenExecutor):
            executor.shutdown()
            return Outcome(None, DIED, is_lost=True)
        self._idle.append(executor)
        return finished.result()

    def _close(self) -> None:
        self._own_end.close()
        for executor in (*self._idle, *self._busy.values()):
            executor.shutdown()
        self._lifeline.close()


def _start_worker(lifeline: Any) -> None:
    """Leave interrupts to the parent, and end at once when it stops or is killed."""

    def watch() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
