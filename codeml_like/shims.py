"""Launchers that let pipelines find pycodeml under the names of PAML's programs."""

import os
import sys
from pathlib import Path
lazy import shlex

from .data.errors import InputError
lazy from .cli import main

PROGRAMS = ("codeml", "baseml", "yn00")
_START = "#!/bin/sh\n# Written by pycodeml shims.\n"


def write_shims(name: str) -> Path:
    folder = Path(name).absolute()
    # The working directory leaves the import path, or a pipeline's own scripts could stand in
    # for modules of the same name.
    code = (
        "import sys; sys.path[:] = filter(None, sys.path); "
        "from codeml_like.shims import launch; sys.exit(launch())"
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in (folder / program for program in PROGRAMS):
            if path.is_symlink() or (path.exists() and not _is_launcher(path)):
                raise InputError(f"{path} is another program. Choose a folder of its own.")
        for program in PROGRAMS:
            command = shlex.join([sys.executable, "-c", code, program])
            (folder / program).write_bytes(os.fsencode(f'{_START}exec {command} "$@"\n'))
            (folder / program).chmod(0o755)
    except OSError as error:
        raise InputError(f"{name}: cannot write the launchers there: {error.strerror}.") from None
    return folder


def launch() -> int:
    """What a launcher runs. Those already written call it by this name."""
    return main()


def _is_launcher(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_START)) == _START.encode()
