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
from pathlib import Path
from statistics import geometric_mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from paml import CODEML, lay_out_case, log_likelihoods
from shared import SHARED
from timing import PYCODEML, measure, typical

SLOW = 10.0  # seconds of codeml


def compare(folder):
    theirs = measure([CODEML, "codeml.ctl"], folder)
    their_totals = log_likelihoods((folder / "mlc").read_text())
    ours = typical([PYCODEML, "codeml.ctl"], folder)
    our_totals = log_likelihoods((folder / "mlc").read_text())
    with_run = typical([PYCODEML, "run", "--threads", "1", "codeml.ctl"], folder)[0]
    return theirs, ours, with_run, [a - b for a, b in zip(our_totals, their_totals, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="a pattern for the names of the cases")
    parser.add_argument("--folders", nargs="+", type=Path, help="whose outfile is mlc")
    options = parser.parse_args()
    cases = options.folders or sorted(SHARED.glob("cases/core/*"))
    cases = [case for case in cases if re.search(options.match, case.name)]
    if not CODEML or not cases:
        sys.exit("This needs PAML's codeml and at least one case.")

    print("| case | codeml s | pycodeml s | ratio | `run` s | codeml MB | pycodeml MB | lnL gain |")
    print("|---" + "|--:" * 7 + "|")
    ratios, fastest = {}, float("inf")
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            if options.folders:
                folder = shutil.copytree(case, Path(scratch) / "case")
            else:
                folder = lay_out_case(case, Path(scratch))
            (slow, their_memory), (fast, memory), with_run, gains = compare(folder)
        ratios[case.name] = (slow, slow / fast)
        fastest = min(fastest, fast)
        gain = " to ".join(
            dict.fromkeys(f"{round(g, 4) + 0:.4f}" for g in (min(gains), max(gains)))
        )
        print(
            f"| {case.name} | {slow:.1f} | {fast:.2f} | {slow / fast:.0f} | {with_run:.2f} "
            f"| {their_memory:.0f} | {memory:.0f} | {gain} |",
            flush=True,
        )
    for label, is_slow in ((f"{SLOW:g} s or more", True), ("less", False)):
        chosen = [ratio for seconds, ratio in ratios.values() if (seconds >= SLOW) == is_slow]
        if chosen:
            print(
                f"\n{len(chosen)} cases where codeml needs {label}: geometric mean "
                f"{geometric_mean(chosen):.0f}x, least {min(chosen):.1f}x"
            )
    numpy = typical([sys.executable, "-c", "import numpy"], ".")[0]
    print(f"\nThe quickest run takes {fastest / numpy:.2f} times `import numpy` ({numpy:.3f} s)")


if __name__ == "__main__":
    main()
