"""How often the default search reaches the best optimum that random starts can find.

python tests/studies/optima.py --genes 60 --starts 12
"""

import argparse
import os
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from zlib import crc32

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import genes
import numpy as np
from shared import SHARED

from codeml_like.analyses.gene import Objective
from codeml_like.data.foreground import branch_name, label_foreground
from codeml_like.models.catalogue import choose_model
from codeml_like.models.codon_matrix import MatrixOptions

MODELS = ("M1a", "M2a", "M2a_rel", "M3(3)", "M7", "M8", "M8a", "A", "A_null", "CmC", "CmD")
REAL = ("bglobin", "adh", "flavNS5", "HepatitisD", "ENCenv", "COXI")


def simulated_gene(seed):
    """No, weak or strong selection, at sites, on a branch or in a clade."""
    random = np.random.default_rng(seed)
    mark = random.choice(["#1", "$1"])
    newick = genes.random_newick(random, random.integers(4, 13), random.uniform(0.03, 0.4), mark)
    omegas = [[omega] for omega in random.beta(random.uniform(0.2, 2), random.uniform(1, 5), 4)]
    weights = [*random.dirichlet([2] * 4), random.choice([0, 0.1, 0.4])]
    omegas.append([1.0])
    if seed % 3:
        weights.append(random.uniform(0.01, 0.2))
        omega = random.uniform(1.3, 3) if seed % 3 == 1 else random.uniform(4, 20)
        omegas.append([omega] if seed % 2 else [omegas[0][0], omega])
    weights = np.array(weights) / sum(weights)
    fasta = genes.simulate(random, newick, random.integers(60, 350), weights, omegas)
    alignment = genes.read_alignment(fasta)
    return alignment, genes.read_tree(newick, alignment.names)


def real_gene(name):
    """With the clade nearest to a quarter of the taxa as the foreground."""
    path = SHARED / "data" / "hyphy" / name
    alignment = genes.read_alignment(path.with_suffix(".phy").read_text(), int(name == "COXI"))
    tree = genes.read_tree(path.with_suffix(".nwk").read_text(), alignment.names)
    stem = np.abs(tree.sum_below(np.ones(tree.n_tips)) - tree.n_tips / 4).argmin()
    clade = branch_name(tree, alignment.names, stem).replace("stem", "clade")
    return alignment, label_foreground(tree, alignment.names, clade)


def shortfalls(seed, models, n_starts):
    """For each model: how far the default is below the best known, and its seconds."""
    alignment, tree = real_gene(seed) if seed in REAL else simulated_gene(seed)
    gene = genes.make_gene(alignment, tree, MatrixOptions("F3x4MG", True) if seed in REAL else None)
    search, random = (
        genes.make_search(alignment, gene),
        np.random.default_rng(crc32(str(seed).encode())),
    )
    rows = []
    for name in models:
        objective = Objective(gene, choose_model(name).on(tree))
        start = time.process_time()
        default = search.fit(objective).summit
        seconds = time.process_time() - start
        ascents = search.new_ascents(objective)
        base = search.baseline.values
        ascents.climb([genes.random_values(random, objective.space, base) for _ in range(n_starts)])
        ascents.probe()
        shortfall = ascents.optimum.summit.log_likelihood - default.log_likelihood
        rows.append((name, seed, shortfall, default.converged, seconds))
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=60)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--starts", type=int, default=12)
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--real", nargs="+", default=(), choices=REAL, help="genes to add")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    work = partial(shortfalls, models=options.models, n_starts=options.starts)
    seeds = [*options.real, *range(options.first_seed, options.first_seed + options.genes)]
    by_model = defaultdict(list)
    with ProcessPoolExecutor(options.workers) as pool:
        for rows in pool.map(work, seeds):
            for name, *row in rows:
                by_model[name].append(row)
    print("model       within 0.01  converged  mean s  misses (seed: shortfall)")
    for name, rows in by_model.items():
        misses = [f"{seed}: {gap:.2f}" for seed, gap, _, _ in rows if gap > 0.01]
        converged, seconds = np.sum([row[2:] for row in rows], axis=0)
        print(
            f"{name:10} {len(rows) - len(misses):6}/{len(rows):<5} {converged:9.0f} "
            f"{seconds / len(rows):7.3f}  {', '.join(misses)}"
        )


if __name__ == "__main__":
    main()
