"""Running the command as a user does."""

import json
import subprocess
import sys
from pathlib import Path

COMMAND = (sys.executable, "-m", "codeml_like")


def pycodeml(folder, *arguments, **options):
    """The finished process, run in `folder` with no standard input."""
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True} | options
    return subprocess.run([*COMMAND, *arguments], cwd=folder, timeout=300, **options)


def read_json(folder, outfile="mlc"):
    def refuse(constant):
        raise ValueError(f"{constant} is not strict JSON")

    return json.loads((Path(folder) / f"{outfile}.json").read_text(), parse_constant=refuse)
