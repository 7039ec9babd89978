"""Running numbered tasks whose outcomes depend on nothing but their numbers."""

import os
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from ..data.errors import InputError
from .journal import Journal

Work = Callable[[int], Any]  # must be picklable, and return what JSON can hold
_BAR_WIDTH = 20


class Outcome(NamedTuple):
    value: Any
    failure: str | None


class Runner(NamedTuple):
    workers: int = 1
    journal: Journal | None = None
    progress: Callable[[str], None] = lambda _: None

    def run(self, title: str, work: Work, fingerprint: str, count: int) -> list[Outcome]:
        """Tasks 0 to `count` - 1. `fingerprint` must change whenever `work` would."""
        stored = self.journal.read(fingerprint) if self.journal else {}
        outcomes = {
            number: Outcome(stored[number], None) for number in range(count) if number in stored
        }
        pending = [number for number in range(count) if number not in outcomes]
        workers, start = min(self.workers, len(pending)), time.monotonic()
        self.progress(_bar(title, len(outcomes), count, None))
        finishing = (
            _in_processes(work, pending, workers) if workers > 1 else _in_turn(work, pending)
        )
        with closing(finishing):
            for n_new, (number, outcome) in enumerate(finishing, 1):
                outcomes[number] = outcome
                # A failure may be the machine's, so the next run tries again.
                if self.journal and outcome.failure is None:
                    self.journal.add(fingerprint, number, outcome.value)
                left = (time.monotonic() - start) * (len(pending) - n_new) / max(n_new, workers)
                self.progress(_bar(title, len(outcomes), count, left))
        return [outcomes[number] for number in range(count)]


def _bar(title: str, done: int, count: int, seconds_left: float | None) -> str:
    filled = _BAR_WIDTH * done // count
    text = f"{title} [{'#' * filled:-<{_BAR_WIDTH}}] {done}/{count}"
    if seconds_left is None:
        return text
    left = f"{seconds_left:.0f} s" if seconds_left < 100 else f"{seconds_left / 60:.0f} min"
    return f"{text}, about {left} left"


def _attempt(work: Work, number: int) -> Outcome:
    try:
        return Outcome(work(number), None)
    except MemoryError:
        raise  # the other tasks would fare no better
    except Exception as error:
        return Outcome(None, str(error) or type(error).__name__)


def _in_turn(work: Work, numbers: Sequence[int]) -> Generator[tuple[int, Outcome], None, None]:
    return ((number, _attempt(work, number)) for number in numbers)


def _in_processes(
    work: Work, numbers: Sequence[int], workers: int
) -> Generator[tuple[int, Outcome], None, None]:
    import multiprocessing
    from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait
    from itertools import islice

    # Forking would copy the locks of whatever threads are running.
    context = multiprocessing.get_context("spawn")
    lifeline, own_end = context.Pipe(duplex=False)
    waiting = iter(numbers)
    running: dict[Any, int] = {}
    with ProcessPoolExecutor(workers, context, _start_worker, (lifeline,)) as pool, own_end:
        try:
            while True:
                for number in islice(waiting, 2 * workers - len(running)):
                    running[pool.submit(_attempt, work, number)] = number
                if not running:
                    pool.shutdown()
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        except BrokenExecutor:
            raise InputError(
                "a worker process died, perhaps for lack of memory. Run the same command again, "
                "with fewer threads if need be; it goes on from the tasks that finished."
            ) from None


def _start_worker(lifeline: Any) -> None:
    """Leave interrupts to the parent, and end at once when it stops or is killed."""
    import signal
    import threading

    def watch() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
