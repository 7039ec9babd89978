"""Running numbered tasks whose outcomes depend on nothing but their numbers."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

from ..data.errors import InputError
from .executors import Outcome, Workers, outcomes
from .journal import Journal
from .progress import Bar

Work = Callable[[int], Any]  # must be picklable, and return what JSON can hold


class Runner(NamedTuple):
    workers: Workers = Workers()
    journal: Journal | None = None
    progress: Callable[[str], None] = lambda _: None

    def run(self, title: str, work: Work, fingerprint: str, count: int) -> list[Outcome]:
        """Tasks 0 to `count` - 1. `fingerprint` must change whenever `work` would."""
        stored = self.journal.read(fingerprint) if self.journal else {}
        found = {n: Outcome(stored[n], None) for n in range(count) if n in stored}
        pending = [number for number in range(count) if number not in found]
        bar = Bar(self.progress, title, len(found), count, len(pending))
        workers = self.workers if len(pending) > 1 else Workers()
        with closing(outcomes(work, pending, workers)) as finishing:
            for number, outcome in finishing:
                # Counting it as a failed replicate would make the result depend on the machine.
                if outcome.is_lost:
                    raise InputError(
                        f"{title}: a task failed, because {outcome.failure} Run the same command "
                        "again, with fewer threads if need be; it goes on from the tasks that "
                        "finished."
                    )
                found[number] = outcome
                if self.journal and outcome.failure is None:
                    self.journal.add(fingerprint, number, outcome.value)
                bar.advance()
        return [found[number] for number in range(count)]
