"""Whole-process CPU time, peak memory and lnL of pycodeml and codeml on the same control files.

python tests/benchmarks/against_codeml.py                 the core cases in ../shared
python tests/benchmarks/against_codeml.py --match hiv     some of them
python tests/benchmarks/against_codeml.py --folders A B   your own, each with a codeml.ctl
"""

import argparse
import re
import shutil
import sys
import tempfile
from math import inf
from pathlib import Path
from statistics import geometric_mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import peers
from contest import print_headings, print_row
from paml import CODEML, lay_out_case, log_likelihoods
from shared import SHARED
from timing import PYCODEML, typical

SLOW = 10.0  # seconds of codeml


def compare(folder):
    """codeml's seconds as given and with its better method, our costs, and the gains in lnL."""
    given = re.findall(r"^\s*method\s*=\s*(\d)", (folder / "codeml.ctl").read_text(), re.MULTILINE)
    method = int(given[-1]) if given else 0
    theirs = peers.codeml(method, folder, 3600)
    other = peers.codeml(1 - method, folder, theirs.seconds)
    is_finished = not other.was_stopped and len(other.totals) == len(theirs.totals)
    better = min(theirs.seconds, other.seconds if is_finished else inf)
    ours = typical([PYCODEML, "codeml.ctl"], folder)
    our_totals = log_likelihoods((folder / "mlc").read_text())
    gains = [a - b for a, b in zip(our_totals, theirs.totals, strict=True)]
    return theirs.seconds, better, *ours, gains


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="a pattern for the names of the cases")
    parser.add_argument("--folders", nargs="+", type=Path, help="whose outfile is mlc")
    options = parser.parse_args()
    cases = options.folders or sorted(SHARED.glob("cases/core/*"))
    cases = [case for case in cases if re.search(options.match, case.name)]
    if not CODEML or not cases:
        sys.exit("This needs PAML's codeml and at least one case.")

    figures = ("pycodeml s", "MB", "codeml s", "Ratio", "Better `method` s", "Ratio", "lnL gain")
    print_headings(("Case",), figures)
    slow, quickest = [], inf
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            if options.folders:
                folder = shutil.copytree(case, Path(scratch) / "case")
            else:
                folder = lay_out_case(case, Path(scratch))
            given, better, ours, memory, gains = compare(folder)
        slow += [(given / ours, better / ours)] * (given >= SLOW)
        quickest = min(quickest, ours)
        ends = dict.fromkeys(f"{round(gain, 4) + 0:.4f}" for gain in (min(gains), max(gains)))
        theirs = (f"{seconds:.1f} | {seconds / ours:.0f}" for seconds in (given, better))
        print_row(case.name, f"{ours:.2f}", f"{memory:.0f}", *theirs, " to ".join(ends))
    print(f"\ncodeml needs {SLOW:g} s or more on {len(slow)} cases.")
    labels = ("As given", "With its better method")
    for label, ratios in zip(labels, zip(*slow, strict=True), strict=False):
        print(f"{label}: geometric mean {geometric_mean(ratios):.0f}x, least {min(ratios):.0f}x")
    numpy = typical([sys.executable, "-c", "import numpy"], ".")[0]
    print(f"The quickest run takes {quickest / numpy:.2f} times `import numpy` ({numpy:.3f} s)")


if __name__ == "__main__":
    main()
