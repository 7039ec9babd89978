"""Whole-process CPU time and final lnL of tree searches under M0, against codeml.

The alignments are simulated under M0. Runmode 5 starts from a random tree.

python tests/benchmarks/tree_search.py                              a small and a larger alignment
python tests/benchmarks/tree_search.py --shapes 30x300 --modes 4    taxa by codons
python tests/benchmarks/tree_search.py --limit 3600                 CPU seconds that codeml may take
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from genes import random_newick, simulate
from nucleotides import run_limited
from paml import CODEML
from searched import searched_log_likelihood
from timing import PYCODEML, typical

CONTROL = """seqfile = codons.fasta
treefile = tree.nwk
outfile = mlc
noisy = 0
verbose = 0
seqtype = 1
CodonFreq = 2
model = 0
NSsites = 0
fix_kappa = 0
kappa = 2
fix_omega = 0
omega = 0.4
cleandata = 1
runmode = {mode}
"""


def write_inputs(folder, n_tips, n_sites):
    random = np.random.default_rng(0)
    truth, start = (random_newick(random, n_tips, mean_length=0.2, mark="") for _ in range(2))
    (folder / "codons.fasta").write_text(simulate(random, truth, n_sites))
    (folder / "tree.nwk").write_text(f"{n_tips} 1\n" + re.sub(r":[\d.]+", "", start) + "\n")


def compare(folder, mode, limit):
    (folder / "codeml.ctl").write_text(CONTROL.format(mode=mode))
    seconds = typical([PYCODEML], folder)[0]
    ours = f"{seconds:.2f} | {searched_log_likelihood((folder / 'mlc').read_text()):.3f}"
    if not (CODEML and limit):
        return f"{ours} | | |"
    theirs, text = run_limited([CODEML], folder, limit, "mlc")
    if "Time used" not in text:
        return f"{ours} | > {theirs:.0f} | unfinished | > {theirs / seconds:.0f}"
    return f"{ours} | {theirs:.1f} | {searched_log_likelihood(text):.3f} | {theirs / seconds:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--shapes", nargs="+", default=["5x300", "10x300"])
    parser.add_argument("--modes", nargs="+", type=int, default=[2, 3, 4, 5])
    parser.add_argument("--limit", type=int, default=600, help="0 leaves codeml out")
    options = parser.parse_args()
    print("| taxa x codons | runmode | seconds | lnL | codeml's seconds | codeml's lnL | ratio |")
    for shape in options.shapes:
        with tempfile.TemporaryDirectory() as name:
            write_inputs(Path(name), *map(int, shape.split("x")))
            for mode in options.modes:
                print(
                    f"| {shape} | {mode} | {compare(Path(name), mode, options.limit)} |", flush=True
                )


if __name__ == "__main__":
    main()
