"""Whole-process CPU time and lnL of GTR+G4 on a fixed tree, against baseml and IQ-TREE.

The alignments are simulated under the same model. Every program has one thread.

python tests/benchmarks/nucleotides.py                          three shapes of alignment
python tests/benchmarks/nucleotides.py --shapes 200x10000       taxa by sites
python tests/benchmarks/nucleotides.py --limit 3600             CPU seconds that a peer may take
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from genes import names_of, random_newick, read_tree
from paml import BASEML, log_likelihoods
from peers import IQTREE
from timing import PYCODEML, limited, measure, typical

from codeml_like.data.genetic_code import BASES
from codeml_like.engine.process import Classes, Process
from codeml_like.engine.simulation import simulate
from codeml_like.models.chains import ChainModel, all_changes

CONTROL = """seqfile = sites.phy
treefile = tree.nwk
outfile = mlb
noisy = 0
verbose = 0
model = 7
fix_alpha = 0
alpha = 0.5
ncatG = 4
method = {method}
"""
FREQUENCIES = np.array([0.3, 0.2, 0.3, 0.2])
EXCHANGES = np.array([[0, 4, 1, 0.7], [4, 0, 1.3, 0.5], [1, 1.3, 0, 3], [0.7, 0.5, 3, 0]])


def write_inputs(folder, n_tips, n_sites):
    random, names, space = np.random.default_rng(0), names_of(n_tips), all_changes(4)
    newick = random_newick(random, n_tips, mean_length=0.05, mark="")
    tree, matrix = read_tree(newick, names), EXCHANGES * FREQUENCIES
    rates = matrix[None, space.sources, space.targets] / (FREQUENCIES @ matrix).sum()
    weights, speeds = ChainModel("GTR", n_gamma=4).rate_classes({"shape": 0.5})
    times = np.outer(speeds, tree.lengths).ravel()
    clocks = np.arange(len(times)).reshape(len(speeds), -1)
    classes = Classes(space, 0 * clocks, clocks, rates, times, FREQUENCIES)
    states = simulate(tree, Process(weights, (classes,)), n_sites, random)[0]
    rows = np.frombuffer(BASES.encode(), np.uint8)[states]
    lines = [f"{name}  {row.tobytes().decode()}\n" for name, row in zip(names, rows, strict=True)]
    (folder / "sites.phy").write_text(f"{n_tips} {n_sites}\n" + "".join(lines))
    (folder / "tree.nwk").write_text(re.sub(r":[\d.]+", "", newick) + "\n")


def run_limited(command, folder, limit, output):
    """CPU seconds, and what was written to `output`, if anything."""
    (folder / output).unlink(missing_ok=True)
    seconds = measure(limited(command, limit), folder)[0]
    return seconds, (folder / output).read_text() if (folder / output).exists() else ""


def peers(folder, limit):
    """Each one's name, seconds and lnL, which is None if it did not finish."""
    if IQTREE:
        options = ["-s", "sites.phy", "-te", "tree.nwk", "-m", "GTR+F+G4", "-T", "1", "-redo"]
        seconds, report = run_limited([IQTREE, *options], folder, limit, "sites.phy.iqtree")
        found = re.search(r"Log-likelihood of the tree: (\S+)", report)
        yield "IQ-TREE", seconds, float(found[1]) if found else None
    for method in (1, 0) if BASEML else ():
        (folder / "baseml.ctl").write_text(CONTROL.format(method=method))
        seconds, report = run_limited([BASEML], folder, limit, "mlb")
        yield f"baseml, method = {method}", seconds, next(iter(log_likelihoods(report)), None)


def compare(shape, folder, limit):
    write_inputs(folder, *map(int, shape.split("x")))
    (folder / "baseml.ctl").write_text(CONTROL.format(method=0))
    ours = typical([PYCODEML, "baseml"], folder)[0]
    (our_total,) = log_likelihoods((folder / "mlb").read_text())
    print(f"| {shape} | pycodeml | {ours:.2f} | | |", flush=True)
    for name, seconds, total in peers(folder, limit):
        if total is not None:
            cells = f"{seconds:.2f} | {seconds / ours:.1f} | {our_total - total:.4f}"
        elif seconds > 0.95 * limit:
            cells = f"stopped at {limit} | over {seconds / ours:.0f} |"
        else:
            cells = "failed | |"
        print(f"| {shape} | {name} | {cells} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", default=["12x1000", "200x10000", "1000x1500"])
    parser.add_argument("--limit", type=int, default=600)
    options = parser.parse_args()
    if not BASEML and not IQTREE:
        sys.exit("This needs PAML's baseml or IQ-TREE.")
    print("| taxa x sites | program | s | ratio | pycodeml's lnL gain |")
    print("|---|---" + "|--:" * 3 + "|")
    for shape in options.shapes:
        with tempfile.TemporaryDirectory() as scratch:
            compare(shape, Path(scratch), options.limit)


if __name__ == "__main__":
    main()
