"""The progress of many tasks, as one line."""

import time
from collections.abc import Callable

_WIDTH = 20


class Bar:
    """`cost` is that of all tasks still to do, in any unit."""

    def __init__(
        self, progress: Callable[[str], None], title: str, done: int, count: int, cost: float
    ) -> None:
        self._progress, self._title, self._done, self._count = progress, title, done, count
        self._cost, self._spent, self._start = cost, 0.0, time.monotonic()
        self._show("")

    def advance(self, cost: float = 1, remark: str = "") -> None:
        self._done += 1
        self._spent += cost
        seconds = (time.monotonic() - self._start) * (self._cost / self._spent - 1)
        left = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
        self._show(f"{remark}, about {left} left")

    def _show(self, ending: str) -> None:
        filled = "#" * (_WIDTH * self._done // max(self._count, 1))
        self._progress(f"{self._title} [{filled:-<{_WIDTH}}] {self._done}/{self._count}{ending}")
