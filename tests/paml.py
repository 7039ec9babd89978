"""Running PAML's own codeml, and reading what either program writes."""

import gzip
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from shared import SHARED

# Debian's `codeml` on PATH is a wrapper around this program.
CODEML = shutil.which("codeml", path="/usr/lib/paml/bin") or shutil.which("codeml")

needs_codeml = pytest.mark.skipif(not CODEML, reason="PAML's codeml is not installed")


def run_codeml(folder):
    subprocess.run([CODEML], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)


def read_output(path):
    packed = Path(f"{path}.gz")
    return gzip.decompress(packed.read_bytes()).decode() if packed.exists() else path.read_text()


def log_likelihoods(text):
    """Of every fit or pair in a main output file."""
    return [float(x) for x in re.findall(r"^lnL(?:\(.*\):| =) *(\S+)", text, re.MULTILINE)]


def lay_out_case(case, folder):
    """The inputs of a reference case in a place to run it. Returns that place."""
    place = folder / case.relative_to(SHARED)
    place.mkdir(parents=True)
    (folder / "data").symlink_to(SHARED / "data")
    for path in case.iterdir():
        if path.is_file():
            shutil.copyfile(path, place / path.name)
    return place
