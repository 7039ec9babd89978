"""Replays Table 4 and figure 2 of Jones et al. (2018). It needs ../shared.

python tests/studies/jones_replay.py table4
python tests/studies/jones_replay.py figure2
"""

import argparse
import os
import sys
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import jones
import numpy as np

from codeml_like.analyses.composition import states_of
from codeml_like.analyses.generators import as_alignment
from codeml_like.analyses.job import Job
from codeml_like.analyses.replicates import Replicates, measure
from codeml_like.console import progress_line
from codeml_like.models.catalogue import choose_model
from codeml_like.runner.journal import Journal
from codeml_like.runner.tasks import Runner

JOB = Job(
    (),
    tuple(map(choose_model, jones.SINGLE + jones.MULTIPLE)),
    jones.MATRIX,
    tests=tuple(tuple(map(choose_model, pair)) for pair in jones.CONTRASTS),
)


def replay(options, name, n_sites, count):
    """Statistics, PRDs and p-values, each (n_contrasts, count)."""
    alignment, tree = jones.real_data()
    like = as_alignment(alignment, states_of(alignment)[:, :n_sites])
    replicates = Replicates(JOB, like, tree, jones.generator(name, options.stringency), name)
    journal = options.journal and Journal(options.journal)
    with progress_line() as progress:
        outcomes = replicates.run(Runner(options.workers, journal, progress), name, count)
    failed = np.full((3, len(JOB.tests)), np.nan)
    columns = np.array([failed if isinstance(o, str) else o[:3] for o in outcomes])
    omega = np.median([o.one_ratio.omega for o in outcomes if not isinstance(o, str)])
    n_failed = np.isnan(columns[:, 0]).sum()
    print(f"{name}: {n_failed} of {columns[:, 0].size} tests failed; M0's median omega {omega:.3f}")
    return columns.transpose(1, 2, 0)


def table4(options):
    results = [replay(options, name, 300, options.count or 100) for name in options.generators]
    print(f"\nRejections at 5% (median statistic)\n| contrast | {' | '.join(options.generators)} |")
    for index, contrast in enumerate(jones.CONTRASTS):
        cells = [
            f"{(p_values[index] < 0.05).sum()} ({np.nanmedian(statistics[index]):.2f})"
            for statistics, _, p_values in results
        ]
        print(f"| {' : '.join(contrast)} | {' | '.join(cells)} |")


def figure2(options):
    alignment, tree = jones.real_data()
    real = measure(JOB, alignment, tree)
    _, prds, p_values = replay(options, "mutsel", alignment.n_sites, options.count or 50)
    print("\n| contrast | real PRD | least | 25% | median | 75% | most | rejections |")
    for index, contrast in enumerate(jones.CONTRASTS):
        numbers = (real.prds[index], *np.nanquantile(prds[index], [0, 0.25, 0.5, 0.75, 1]))
        cells = " | ".join(f"{x:.3f}" for x in numbers)
        print(f"| {' : '.join(contrast)} | {cells} | {(p_values[index] < 0.05).sum()} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("table4", "figure2"))
    parser.add_argument("--count", type=int, help="alignments per generator")
    parser.add_argument("--generators", nargs="+", default=("RaMoSS", "site-omega", "mutsel"))
    parser.add_argument(
        "--stringency", choices=("published", "published-2019"), default="published"
    )
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--journal", type=Path, help="a file to resume from")
    options = parser.parse_args()
    start = time.monotonic()
    {"table4": table4, "figure2": figure2}[options.part](options)
    print(f"\n{(time.monotonic() - start) / 60:.1f} minutes on {options.workers} workers")


if __name__ == "__main__":
    main()
