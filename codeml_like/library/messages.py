"""The readers' messages, for a caller who wrote no file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..data.errors import InputError

ARGUMENTS = "arguments"  # what the reader takes for the name of a control file
OBJECTS = ("alignment object", "tree object")

_LINE = r", line \d+(?:, column \d+)?"


def reworded(message: str) -> str:
    """Without places in text that the caller never saw."""
    message = re.sub(rf"^{ARGUMENTS}(?:{_LINE})?: ", "", message)
    message = re.sub(rf"\b({'|'.join(OBJECTS)}){_LINE}", r"\1", message)
    message = re.sub(
        r"^treefile is not set: name a tree file", "no tree is given: name one", message
    )
    message = message.replace("without a seqfile", "without an alignment")
    message = re.sub(r"^treefile( is not set)?\b", r"tree\1", message)
    return re.sub(r"^seqfile is not set", "no alignment is given", message)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(reworded(str(error))) from None
