"""The one kind of error that a user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """A mistake in the user's files or options. The message names file, place and cause."""


@contextmanager
def writing(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
