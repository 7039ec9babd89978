"""How often a tree search ends above or below baseml's, on short alignments with many optima.

The data are simulated under HKY on random trees. Runmode 5 starts from another random tree.

python tests/studies/tree_search.py --alignments 100 --taxa 12
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from adequacy_data import fasta, simulate, site_data, tree_of
from genes import random_newick
from paml import BASEML, run_paml
from searched import searched_log_likelihood

from codeml_like.analyses.site_job import SiteJob
from codeml_like.analyses.tree_search import search_site_tree
from codeml_like.models.nucleotide import choose_nucleotide_model

CONTROL = """seqfile = bases.fasta
treefile = tree.nwk
outfile = mlb
model = 4
kappa = 2
fix_alpha = 1
alpha = 0
cleandata = 1
runmode = {mode}
"""
SAME = 0.005  # baseml's branches stop short of length 0


def gain(folder, seed, mode, n_taxa, n_sites):
    """In lnL over baseml."""
    random = np.random.default_rng(seed)
    truth, start = (random_newick(random, n_taxa, 0.15, mark="") for _ in range(2))
    text = fasta(simulate(random, truth, n_sites))
    (folder / "bases.fasta").write_text(text)
    (folder / "tree.nwk").write_text(f"{n_taxa} 1\n" + re.sub(r":[\d.]+", "", start) + "\n")
    (folder / "baseml.ctl").write_text(CONTROL.format(mode=mode))
    run_paml(BASEML, folder)
    job = SiteJob((), (choose_nucleotide_model("HKY", 4),))
    search = search_site_tree(job, site_data(text), [tree_of(start)], mode)
    return search.best.log_likelihood - searched_log_likelihood((folder / "mlb").read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--alignments", type=int, default=20)
    parser.add_argument("--taxa", type=int, default=9)
    parser.add_argument("--sites", type=int, default=80)
    parser.add_argument("--modes", nargs="+", type=int, default=[2, 3, 4, 5])
    options = parser.parse_args()
    print("| runmode | better | same | worse | least gain | greatest gain |")
    for mode in options.modes:
        with tempfile.TemporaryDirectory() as name:
            gains = np.array(
                [
                    gain(Path(name), seed, mode, options.taxa, options.sites)
                    for seed in range(options.alignments)
                ]
            )
        counts = f"{sum(gains > SAME)} | {sum(abs(gains) <= SAME)} | {sum(gains < -SAME)}"
        print(f"| {mode} | {counts} | {gains.min():.3f} | {gains.max():.3f} |", flush=True)


if __name__ == "__main__":
    main()
