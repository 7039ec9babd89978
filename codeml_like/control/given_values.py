"""Reading in.codeml or in.baseml, which hold parameter values to start from or to evaluate."""

import os
import re
from pathlib import Path

from ..analyses.job import GivenValues
from ..data.errors import InputError
from ..data.messages import Warn, at_offset, excerpt
from ..data.text import parse_number, read_text


def read_given_values(path: Path, warn: Warn) -> GivenValues | None:
    """None if the file is absent or blank. Notes may follow the numbers."""
    text = read_text(path, str(path)) if os.path.isfile(path) else ""
    numbers: list[float] = []
    for word in re.finditer(r"\S+", text):
        number = parse_number(word[0])
        if number is None:
            if numbers and not re.match(r"[-+.,]*\d", word[0]):
                break
            raise InputError(
                f"{at_offset(str(path), text, word.start())}: {excerpt(word[0])} is not a number. "
                "Write the values first, with decimal points and with spaces between them."
            )
        numbers.append(number)
    if not numbers:
        return None
    frozen = numbers[0] == -1
    use = "its values are used as they are, and nothing is fitted" if frozen else "it adds a start"
    warn(f"{path} is present, so {use}.")
    return GivenValues(str(path), tuple(numbers[frozen:]), frozen)
