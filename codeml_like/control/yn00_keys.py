"""The keys of yn00's control files, and how to tell such a file from codeml's."""

from pathlib import Path

from .opening import control_text
from .syntax import KEYS, Settings

_ONLY_YN00 = ("weighting", "commonkappa", "commonf3x4", "pairkappa")
YN00_KEYS = ("seqfile", "outfile", "verbose", "noisy", "icode", "ndata", "threads", *_ONLY_YN00)


def is_for_yn00(name: str, working: Path) -> bool:
    """By its keys or else its name. codeml needs `seqtype`, which yn00 does not have."""
    path = working / name
    if not path.is_file():  # a pipe can be read only once
        return False
    settings = Settings(control_text(name, working), name, lambda _: None, (*KEYS, *_ONLY_YN00))
    if "seqtype" in settings:
        return False
    return "yn00" in path.name.lower() or any(key in settings for key in _ONLY_YN00)
