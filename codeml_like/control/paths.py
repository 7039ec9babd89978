"""The files that a control file names."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..data.text import read_text
from .syntax import Settings


class NamedFile(NamedTuple):
    name: str  # as the user wrote it
    path: Path
    text: str | None = None  # if it is in memory, and not at `path`

    @property
    def is_present(self) -> bool:
        return os.path.exists(self.path)

    def read(self) -> str:
        return read_text(self.path, self.name) if self.text is None else self.text


def _readings(value: str) -> list[str]:
    """What may be the name, longest first: it may hold spaces, and a remark may follow it."""
    in_quotes = re.match(r"""'([^']+)'|"([^"]+)"|\u201c([^\u201d]+)\u201d""", value)
    if in_quotes:
        return [in_quotes[in_quotes.lastindex or 0]]
    text = re.split(r"(?:^|\s)[*#]", value[:4096], maxsplit=1)[0].strip()
    ends = [len(text), *(space.start() for space in re.finditer(r"\s+", text))]
    return [text[:end] for end in sorted(ends, reverse=True) if end]


def _path(base: Path, name: str) -> Path:
    return base / os.path.expanduser(name)


def input_file(settings: Settings, key: str, base: Path) -> NamedFile | None:
    """The first reading of the value that names a file, or else the likeliest."""
    readings = _readings(settings.raw(key))
    if not readings:
        return None
    # A comment sign may touch the name, and Windows separates folders with backslashes.
    for name in (*readings, settings.text(key)):
        for spelling in (name, name.replace("\\", "/")):
            if name and os.path.exists(_path(base, spelling)):
                return NamedFile(name, _path(base, spelling))
    return NamedFile(readings[0], _path(base, readings[0]))


def output_file(settings: Settings, key: str, base: Path) -> NamedFile | None:
    """The first word, as in codeml, unless the words go on to a folder or an extension."""
    readings = _readings(settings.raw(key).replace("\\", "/"))[::-1]
    if not readings:
        return None
    readings[1:] = [text for text in readings[1:] if not re.search(r"\s\s|\t", text)]
    folders = (os.path.dirname(text) for text in readings)
    folder = max((f for f in folders if os.path.isdir(_path(base, f))), key=len, default="")
    shortest, *longer = [text for text in readings if len(text) >= len(folder)]
    name = shortest
    if "." not in os.path.basename(shortest):
        name = next((t for t in longer if re.search(r"[./]\w", t.split()[-1])), shortest)
    return NamedFile(name, _path(base, name))
