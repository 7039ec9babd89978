"""The share of this machine's peak that one likelihood with its gradient reaches.

python tests/benchmarks/peak.py [TAXAxCODONS ...]

The peak is the rate of a loop of multiply-adds in registers. Only the operations that pruning needs
are counted, on subtree patterns of the whole alignment: no exponentials, and no padding.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import genes
import numpy as np
from simulated import Shape

from codeml_like.analyses.first_guess import first_guess
from codeml_like.analyses.gene import Objective
from codeml_like.engine import plan
from codeml_like.engine.autodiff import Traced
from codeml_like.engine.workspace import DOUBLE, SINGLE
from codeml_like.models.site import OneRatio

LOOP = """
typedef double vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
volatile vector start, end;
int loop(void) {
    vector sums[12], factor = start;
    for (int i = 0; i < 12; i++) sums[i] = start;
    for (int round = 0; round < 1000000; round++)
        for (int i = 0; i < 12; i++) sums[i] = sums[i] * factor + factor;
    for (int i = 0; i < 12; i++) end = sums[i];
    return 2 * 12 * 1000000 * (sizeof(vector) / 8);
}
"""


def least_seconds(work, budget=0.5):
    times, end = [], time.perf_counter() + budget
    while len(times) < 4 or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak(precision=DOUBLE):
    """Operations per second."""
    with tempfile.TemporaryDirectory() as scratch:
        flags = "-O3 -march=native -ffp-contract=fast -shared -fPIC -xc - -o".split()
        subprocess.run(["cc", *flags, f"{scratch}/loop.so"], input=LOOP, text=True, check=True)
        loop = ctypes.CDLL(f"{scratch}/loop.so").loop
    return loop() * 8 / precision.dtype.itemsize / least_seconds(loop)


def operations(gene):
    """Three matrix products for each row of an inner branch, and five vector ones at each node."""
    tree, n_states = gene.tree, gene.matrix.space.n_states
    traversal = plan.traverse(tree, plan.central_node(tree, np.ones(tree.n_branches)))
    rows = plan.block_rows(traversal, gene.patterns, slice(None)).n_rows[tree.n_tips :]
    has_branch = traversal.branches[tree.n_tips :] != plan.NONE
    return float(6 * n_states**2 * rows[has_branch].sum() + 5 * n_states * rows.sum())


def rate(gene, precision=DOUBLE, budget=0.5):
    """Operations per second under M0."""
    objective = Objective(gene, OneRatio())
    flat = objective.space.flatten(first_guess(gene))

    def evaluate():
        values = objective.space.values(Traced(flat, []))
        objective.evaluate(values, precision).log_likelihood.backward()

    return operations(gene) / least_seconds(evaluate, budget)


def main():
    peaks = {precision: peak(precision) for precision in (DOUBLE, SINGLE)}
    print(f"Peak: {peaks[DOUBLE] / 1e9:.0f} GFLOP/s, {peaks[SINGLE] / 1e9:.0f} in single precision")
    print("\n| Taxa x codons | Milliseconds | Share of peak | In single precision |")
    print("|---" + "|--:" * 3 + "|")
    for name in sys.argv[1:] or ("20x5000", "50x5000", "12x50000", "200x5000", "2000x500"):
        fasta, newick = Shape(*map(int, name.split("x"))).simulate()
        alignment = genes.read_alignment(fasta)
        gene = genes.make_gene(alignment, genes.read_tree(newick, alignment.names))
        double, single = (rate(gene, precision) for precision in peaks)
        print(
            f"| {name} | {1e3 * operations(gene) / double:.1f} | {double / peaks[DOUBLE]:.0%} "
            f"| {single / peaks[SINGLE]:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
