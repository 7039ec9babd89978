"""Do the short cuts in the replicates of MISFITS find what a full search finds?

For replicates of several fits, this compares the quick refit with the real alignment's search,
and the screened interchanges with a fit of every neighbour of the tree at which they stop.
"""

import argparse
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import adequacy_data
import genes
import numpy as np

from codeml_like.analyses.adequacy import ridge, topology
from codeml_like.analyses.adequacy.fitted import Fitted
from codeml_like.analyses.adequacy.run import fitted_objective
from codeml_like.analyses.site_objective import SiteData, SiteObjective
from codeml_like.analyses.site_replicates import site_source
from codeml_like.data.rearrangements import interchanged, interchanges

VARIED = (0, 0, 0.3, 1, 2, 5)
# The model, tips, sites, mean branch length and rates.
CASES = (
    ("HKY", 8, 300, 0.05, (1,)),
    ("HKY+G", 6, 1000, 0.4, VARIED),
    ("HKY+G", 12, 500, 0.1, VARIED),
    ("HKY+I+G", 5, 200, 0.05, VARIED),
    ("HKY+I+G", 5, 1000, 0.1, (1,)),
    ("GTR+I+G", 6, 3000, 0.1, VARIED),
)
MISS = 0.01  # in lnL


def shortfalls(random, name, n_tips, n_sites, length, rates):
    newick = genes.random_newick(random, n_tips, length, mark="")
    letters = adequacy_data.simulate(random, newick, n_sites, rates)
    real = adequacy_data.site_data(adequacy_data.fasta(letters))
    fit = adequacy_data.fit(real, newick, name)
    objective, values = fitted_objective(real, fit)
    stations = ridge.survey(objective, values)
    for _ in range(5):
        data = SiteData(site_source(real, fit).draw(random), real.options, real.workspace)
        own = SiteObjective(data, objective.tree, fit.model)
        start = Fitted(own, ridge.refit(own, values, stations))
        best = topology.best_rearranged(start)
        neighbours = [interchanged(best.tree, move) for move in interchanges(best.tree)]
        full, *others = (
            adequacy_data.fit(data, tree, name).log_likelihood for tree in (own.tree, *neighbours)
        )
        yield (
            full - start.summit.log_likelihood,
            max(others) - best.summit.log_likelihood,
            best is not start,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trees", type=int, default=8, help="for each case; 5 replicates each")
    trees = parser.parse_args().trees
    print(f"model    tips sites replicates rearranged | short by {MISS}, and the most: refit, tree")
    for number, case in enumerate(CASES):
        random = np.random.default_rng(number)
        refits, searches, moved = np.array(
            [row for _ in range(trees) for row in shortfalls(random, *case)]
        ).T
        misses = (f"{(x > MISS).sum():3d} {max(x.max(), 0):7.4f}" for x in (refits, searches))
        print("%-8s %4d %5d" % case[:3], f"{len(moved):10d} {moved.sum():10.0f} |", *misses)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
