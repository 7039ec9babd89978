"""Many small fits as a few tasks of a runner."""

from typing import Any, NamedTuple, Protocol

from ...runner.tasks import Runner
from ..monte_carlo import fingerprint


class Work(Protocol):
    """A tuple of all that decides its outcomes, which must be what JSON can hold."""

    def outcome(self, number: int) -> Any: ...


class _Batches(NamedTuple):
    work: Work
    total: int
    size: int

    def outcomes(self, number: int) -> list[Any]:
        first = number * self.size
        return [self.work.outcome(i) for i in range(first, min(first + self.size, self.total))]


def run_in_batches(runner: Runner, title: str, work: Work, count: int, size: int) -> list[Any]:
    """The outcome of each number, or a string that says why its batch failed."""
    batches = _Batches(work, count, size)
    outcomes = runner.run(title, batches.outcomes, fingerprint(batches.outcomes), -(-count // size))
    return [
        item
        for values, failure, _ in outcomes
        for item in (values if failure is None else [failure] * size)
    ][:count]
