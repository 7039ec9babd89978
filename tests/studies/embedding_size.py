"""How often the embedding test rejects, when the third edge of a triad is embeddable and when not.

An alignment is rejected if that edge fails a check and its bootstrap p-value is below 0.05.
Under the null, the bootstrap is also run on the edges that pass, to show its own size.
"""

import argparse
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
from reference import general_markov as markov
from scipy.linalg import expm

from codeml_like.analyses.embedding.bootstrap import Null, simulated_statistic, summarised
from codeml_like.analyses.embedding.options import THRESHOLD
from codeml_like.analyses.embedding.tables import count_patterns
from codeml_like.analyses.embedding.triads import fit_triad, triad_result

LEVEL = 0.05
TAXA = ("a", "b", "c")


def analysed(random, root, matrices, n_sites):
    counts = count_patterns(markov.draw_states(random, root, matrices, n_sites), 4)
    fitted = fit_triad(counts, THRESHOLD)
    triad, mixed = triad_result(fitted, TAXA, tuple(markov.BASES), n_sites, THRESHOLD)
    return triad, Null(TAXA, 2, n_sites, mixed[2].root, mixed[2].matrices)


def is_significant(observed, null, seed, n_replicates):
    """Stops once no further replicates could bring the p-value below the level."""
    draws = []
    for number in range(n_replicates):
        draws.append(simulated_statistic(null, seed, number))
        best_case = draws + [-1.0] * (n_replicates - len(draws))
        if summarised(observed, best_case).p_value >= LEVEL:
            return False
    return True


def study(name, root, matrices, n_alignments, is_null, options):
    random, start = np.random.default_rng(options.seed), time.process_time()
    fails, significant = np.zeros((2, n_alignments), bool)
    for k in range(n_alignments):
        triad, null = analysed(random, root, matrices, options.sites)
        fails[k] = not triad.edges[2].checks.embeddable
        if fails[k] or is_null:
            significant[k] = is_significant(triad.edges[2].statistic, null, k, options.replicates)
    alone = f"{significant.mean():.1%}" if is_null else ""
    print(
        f"| {name} | {n_alignments} | {fails.mean():.1%} | {(fails & significant).mean():.1%} "
        f"| {alone} | {time.process_time() - start:.0f} |",
        flush=True,
    )


def positive_control(root, matrices, options):
    """As in the paper: the estimates from an alignment that was found not to be embeddable."""
    random = np.random.default_rng(options.seed + 1)
    for k in range(100):
        triad, null = analysed(random, root, matrices, options.sites)
        edge = triad.edges[2]
        if not edge.checks.embeddable and is_significant(edge.statistic, null, k, 99):
            return triad.root, [edge.matrix for edge in triad.edges]
    sys.exit("no alignment was found to be non-embeddable")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--null", type=int, default=300, help="alignments for each null")
    parser.add_argument("--alternative", type=int, default=50, help="and each alternative")
    parser.add_argument("--replicates", type=int, default=99)
    parser.add_argument("--sites", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    random, root = np.random.default_rng(0), np.array([0.3, 0.2, 0.3, 0.2])
    ingroup = [expm(markov.random_rates(random, 4, length)) for length in (0.15, 0.2)]
    nulls = {
        "one Q, 0.3 changes a site": expm(markov.random_rates(random, 4, 0.3)),
        "one Q, 1.5 changes a site": expm(markov.random_rates(random, 4, 1.5)),
        "one Q with 8 rates of 0, 0.8 changes a site": expm(0.8 * (markov.CYCLE - np.eye(4))),
    }
    alternatives = {
        "two epochs of 0.4": markov.two_epochs(0.4),
        "two epochs of 0.7": markov.two_epochs(0.7),
    }
    print("| Third edge | Alignments | Fail a check | Rejected | Bootstrap alone | CPU s |")
    for name, matrix in nulls.items():
        study(name, root, [*ingroup, matrix], options.null, True, options)
    for name, matrix in alternatives.items():
        study(name, root, [*ingroup, matrix], options.alternative, False, options)
    control = positive_control(root, [*ingroup, markov.two_epochs(0.7)], options)
    study("positive control", *control, options.alternative, False, options)


if __name__ == "__main__":
    main()
