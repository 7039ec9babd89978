"""Launchers that let pipelines find pycodeml under the names of PAML's programs."""

import shlex
import sys
from pathlib import Path

from .data.errors import InputError

_PROGRAMS = ("codeml", "baseml", "yn00")
_MARK = "# Written by pycodeml shims."


def write_shims(name: str) -> Path:
    folder = Path(name).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in (folder / program for program in _PROGRAMS):
            if path.is_symlink() or (path.exists() and _MARK.encode() not in path.read_bytes()):
                raise InputError(f"{path} is another program. Choose a folder of its own.")
        for program in _PROGRAMS:
            # The working directory leaves the import path, or a pipeline's own scripts could
            # stand in for modules of the same name.
            code = (
                "import sys; sys.path[:] = filter(None, sys.path); "
                "from codeml_like.cli import main; sys.exit(main())"
            )
            command = shlex.join([sys.executable, "-c", code, program])
            (folder / program).write_text(f'#!/bin/sh\n{_MARK}\nexec {command} "$@"\n', "utf-8")
            (folder / program).chmod(0o755)
    except OSError as error:
        raise InputError(f"{name}: cannot write the launchers there: {error.strerror}.") from None
    return folder
