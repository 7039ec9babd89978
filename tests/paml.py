"""Running PAML's own programs, and reading and comparing what they and pycodeml write."""

import gzip
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from shared import SHARED

# Debian's `codeml` on PATH is a wrapper around this program.
CODEML = shutil.which("codeml", path="/usr/lib/paml/bin") or shutil.which("codeml")

needs_codeml = pytest.mark.skipif(not CODEML, reason="PAML's codeml is not installed")
BASEML = shutil.which("baseml", path="/usr/lib/paml/bin") or shutil.which("baseml")
needs_baseml = pytest.mark.skipif(not BASEML, reason="PAML's baseml is not installed")

NUMBER = re.compile(r"-?\d+\.\d+|(?<=#)[\d.e-]+(?= )")


def run_codeml(folder):
    run_paml(CODEML, folder)


def run_paml(program, folder):
    subprocess.run(
        [program], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=300
    )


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


def comparable(text):
    """Without the deliberate changes of layout, and what differs between any two runs."""
    for pattern, replacement in (
        (r"\(in paml version .*?\)", ""),
        (r"\nTime used.*\n|check convergence\.\.\n|^Model \d+:.*\n", ""),
        (r" w ratios as labels for TreeView:", ""),
        (r" \( ?\d+\)(?= |$)", ""),  # the likeliest class, among equals at a site without data
        (r"(?<=\d)\*+", lambda stars: " " * len(stars[0])),
        (r"^ +\d+ [A-Z*-] +0\.50[0-5].*\n", ""),  # sites on the edge of being listed
    ):
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return re.split(r"^NSsites Model", text, flags=re.MULTILINE)


def assert_same(ours, theirs, check_numbers, place):
    ours, theirs = ours.split("\n"), theirs.split("\n")
    for line, expected in zip(ours, theirs, strict=True):
        assert NUMBER.sub("", line).split() == NUMBER.sub("", expected).split(), place
        if check_numbers:
            words = NUMBER.findall(expected)
            wanted = np.array(words, dtype=float)
            last_digit = np.array([10.0 ** -len(word.partition(".")[2]) for word in words])
            allowed = 0.01 * np.abs(wanted) + np.maximum(1.01 * last_digit, 2e-5)
            if re.match(r" *\d+ [A-Z*-] |[wp]\w? ?: +0\.\d{3} | 0\.\d{3}( |$)", line):
                allowed = np.maximum(allowed * (wanted > 1), 0.005)  # posterior probabilities
            if re.match(r" +\d[* ] +-\d+\.\d{3} ", line):
                allowed[-2:] = 0.03  # resampled
            if place == "rst1" and re.search(r"\t\d\t-\d+\.\d{3}(\t0\.\d{3})+$", line):
                allowed[-3:] = 0.03
            if place == "rst1" and re.search(r"; +\d -\d+\.\d{6}( [01]\.\d{3})+$", line):
                allowed[last_digit > 1e-4] = 0.03
            found = np.array(NUMBER.findall(line), dtype=float)
            assert (np.abs(found - wanted) <= allowed).all(), f"{place}\n{line}\n{expected}"
