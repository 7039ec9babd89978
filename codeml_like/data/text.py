"""Reading a file as text, and recognising the lines that all formats share."""

import re
from math import isfinite
from pathlib import Path

from .errors import InputError
from .limits import MAX_FILE_BYTES, check_limit
from .messages import at_line

NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_REMEDY = "Save it as plain, uncompressed text in UTF-8."


def read_text(path: Path, source: str, limit: int = MAX_FILE_BYTES, errors: str = "strict") -> str:
    """The text of a UTF-8 file, with \\n line ends. Messages call the file `source`."""
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as file:
            check_limit(source, path.stat().st_size, limit, "bytes")
            # A pipe has no size, so the reading itself must be bounded.
            text = file.read(-1 if path.is_file() else limit + 1)
    except FileNotFoundError:
        raise InputError(f"{source}: no such file (looked for {path.absolute()}).") from None
    except OSError as error:
        raise InputError(f"{source}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        place = at_line(source, error.object.count(b"\n", 0, error.start))
        raise InputError(f"{place}: this is not UTF-8 text. {_REMEDY}") from None
    except ValueError:
        raise InputError(f"{source!r} is not a possible file name.") from None
    check_limit(source, len(text), limit, "bytes")
    if "\0" in text:
        raise InputError(f"{source}: this is not UTF-8 text, for it holds null bytes. {_REMEDY}")
    return text


def parse_number(word: str) -> float | None:
    word = word.replace("\N{MINUS SIGN}", "-")
    return float(word) if re.fullmatch(NUMBER, word) and isfinite(float(word)) else None


def is_count(word: str) -> bool:
    """Whether a word is a whole number of a size that is safe to convert."""
    return word.isascii() and word.isdigit() and len(word) <= 18


def is_comment(line: str) -> bool:
    """Whether a line outside the data is blank or a remark."""
    line = line.strip()
    return not line or line.startswith(("#", ";", "*", "//")) or line[0] + line[-1] == "[]"


def first_content(text: str) -> tuple[int, str]:
    """The offset and text of the first line that is neither blank nor a remark."""
    start = 0
    while start < len(text):
        end = text.find("\n", start)
        line = text[start:] if end < 0 else text[start:end]
        if not is_comment(line):
            return start, line
        start += len(line) + 1
    return len(text), ""


def is_nexus(text: str) -> bool:
    """Whether the text opens with #NEXUS or, as codeml allows, straight with a block."""
    return (
        text[:1000].lstrip()[:6].lower() == "#nexus"
        or first_content(text)[1].lstrip()[:6].lower() == "begin "
    )
