"""The error and the cost of sampled BEB under clade models, on simulated genes.

python tests/studies/clade_beb.py --clades 3 4 5 --model CmC

The error is against the sum over the whole grid, or, with more than --exact clades, against a
sample four times as large.
"""

import argparse
import os
import resource
import sys
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import genes
import numpy as np

from codeml_like.analyses.gene import Objective
from codeml_like.analyses.posteriors import N_DRAWS, grid_posteriors
from codeml_like.models.catalogue import choose_model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clades", type=int, nargs="+", default=(3, 4, 5))
    parser.add_argument("--model", default="CmC", choices=("CmC", "CmD"))
    parser.add_argument("--codons", type=int, default=200)
    parser.add_argument("--exact", type=int, default=5)
    options = parser.parse_args()
    print("clades  fit s  BEB s  peak MB  largest error: sites  grid")
    for n_clades in options.clades:
        alignment, tree = genes.clade_gene(n_clades, options.codons)
        gene = genes.make_gene(alignment, tree)
        objective = Objective(gene, choose_model(options.model).on(tree))
        start = time.process_time()
        values = genes.make_search(alignment, gene).fit(objective).summit.values
        fitted, grid = time.process_time(), objective.model.grid()
        sampled = grid_posteriors(objective, values, grid, most_exact=0)
        seconds = time.process_time() - fitted
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        most_exact = np.inf if n_clades <= options.exact else 0
        better = grid_posteriors(objective, values, grid, most_exact, 4 * N_DRAWS)
        of_sites = np.abs(sampled.sites.classes - better.sites.classes).max()
        of_grid = max(np.abs(sampled.marginals[w] - better.marginals[w]).max() for w in better.axes)
        print(
            f"{n_clades:6} {fitted - start:6.1f} {seconds:6.1f} {peak:8.0f} "
            f"{of_sites:21.4f} {of_grid:7.4f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
