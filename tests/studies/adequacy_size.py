"""How often do MISFITS and the Goldman-Cox test reject a true model, and a false one?

Alignments come from a simulator that shares no code with the engine. Each is tested on the best
tree that interchanges reach from the true one.
"""

import argparse
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import adequacy_data as sites
import numpy as np

from codeml_like.analyses.adequacy.topology import best_rearranged
from codeml_like.analyses.results import LEVEL

TREE = "(((s1:0.08,s2:0.12):0.01,s3:0.15):0.08,s4:0.2,s5:0.3);"
N_SITES = 1000
GAMMA = (0.0334, 0.2519, 0.8203, 2.8944)  # shape 0.5


def plain(random):
    return sites.simulate(random, TREE, N_SITES)


def varied(random):
    return sites.simulate(random, TREE, N_SITES, GAMMA)


def misaligned(random):
    letters = plain(random)
    letters[:, :30] = random.choice(list("TCAG"), (len(letters), 30))
    return letters


# What is true, how to simulate it, the model, and the share of `--alignments` to take.
CASES = (
    ("HKY", plain, "HKY", 1),
    ("HKY+G", varied, "HKY+G", 0.5),
    ("HKY+G", varied, "HKY", 0.15),
    ("HKY, 3% random columns", misaligned, "HKY", 0.25),
)


def p_values(simulate, name, seed, replicates):
    data = sites.site_data(sites.fasta(simulate(np.random.default_rng(seed))))
    tree = best_rearranged(sites.fitted(data, TREE, name)).tree
    result = sites.check(data, tree, name, replicates, seed=seed, outgroup=(4,))
    misfits = result.misfits
    on_tip = {branch.name: branch.p_value for branch in misfits.branches}.get("s1")
    return result.goldman_cox.reference.p_value, misfits.overall and misfits.overall.p_value, on_tip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alignments", type=int, default=160)
    parser.add_argument("--replicates", type=int, default=39)
    options = parser.parse_args()
    print(f"{'truth':24}{'model':8}rejected by Goldman-Cox, by MISFITS, and on the branch to s1")
    for number, (truth, simulate, name, share) in enumerate(CASES):
        seeds = 100_000 * number + np.arange(round(share * options.alignments))
        found = [p_values(simulate, name, seed, options.replicates) for seed in seeds.tolist()]
        columns = np.array(found, dtype=float).T
        rates = (f"{(p <= LEVEL).sum():4d} of {np.isfinite(p).sum():3d}" for p in columns)
        print(f"{truth:24}{name:8}", *rates, flush=True)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
