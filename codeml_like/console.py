"""Standard output and error, which a caller may have closed or opened for reading."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO


def say(text: str, stream: TextIO | None) -> None:
    """Write at once, and carry on if that fails. Nothing is left in a buffer to fail at exit."""
    if stream is None:
        return
    data = text.encode(stream.encoding, "backslashreplace")
    with suppress(OSError):
        while data:
            data = data[os.write(stream.fileno(), data) :]


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Shows the stage and the time so far on one line, if standard error is a terminal."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda _: None
        return
    start, finished = time.monotonic(), threading.Event()
    stage = [""]

    def show() -> None:
        # A line that wraps cannot be erased. Its end says the most.
        room = max((os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 10, 1)
        say(f"\r\033[K{time.monotonic() - start:5.0f} s  {stage[0][-room:]}", sys.stderr)

    def tell(text: str) -> None:
        stage[0] = text
        show()

    def tick() -> None:
        while not finished.wait(1):
            show()

    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    try:
        yield tell
    finally:
        finished.set()
        clock.join()
        say("\r\033[K", sys.stderr)
