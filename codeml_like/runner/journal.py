"""Finished tasks on disk, so that an interrupted run can go on where it stopped."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..data.errors import writing


class Journal:
    """One line of JSON per task: the fingerprint of its work, its number and its outcome.

    Lines are only ever added. One that a kill or a full disk cut short is passed over.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, fingerprint: str) -> dict[int, Any]:
        outcomes = {}
        with writing(self._path), suppress(FileNotFoundError), self._path.open("rb") as file:
            for line in file:
                with suppress(ValueError, KeyError, TypeError):
                    entry = json.loads(line)
                    if entry["work"] == fingerprint:
                        outcomes[entry["number"]] = entry["outcome"]
        return outcomes

    def add(self, fingerprint: str, number: int, outcome: Any) -> None:
        line = json.dumps({"work": fingerprint, "number": number, "outcome": outcome})
        with writing(self._path), self._path.open("a", encoding="utf-8") as file:
            # The line break comes first, to close any line that was cut short.
            file.write("\n" + line)
