"""Many small fits as a few tasks of a runner."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ... import __version__
from ...runner.tasks import Runner


class _Batches(NamedTuple):
    work: Callable[[int], Any]
    count: int
    size: int

    def __call__(self, number: int) -> list[Any]:
        first = number * self.size
        return [self.work(i) for i in range(first, min(first + self.size, self.count))]


def run_in_batches(
    runner: Runner,
    title: str,
    work: Callable[[int], Any],
    inputs: Sequence[Any],
    count: int,
    size: int,
) -> list[Any]:
    """`work` of each number, or a string that says why its batch failed.

    `inputs` are the plain values and bytes that decide what `work` returns.
    """
    if not count:
        return []
    digest = hashlib.sha256(repr((__version__, title, count, size)).encode())
    for item in inputs:
        digest.update(item if isinstance(item, bytes) else repr(item).encode())
    batches = _Batches(work, count, size)
    outcomes = runner.run(title, batches, digest.hexdigest()[:32], -(-count // size))
    return [
        item
        for values, failure in outcomes
        for item in (values if failure is None else [failure] * size)
    ][:count]
