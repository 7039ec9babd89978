"""Replays Table 4 and figures 2 and 4 of Jones et al. (2018). It needs ../shared.

python tests/studies/jones_replay.py table4
python tests/studies/jones_replay.py figure2
python tests/studies/jones_replay.py figure4 --tests RELAX --folder replay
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
from codeml_like.analyses.tree_fits import TreeFits
from codeml_like.console import progress_line
from codeml_like.data.foreground import label_foreground
from codeml_like.engine.workspace import Workspace
from codeml_like.models.catalogue import choose_model
from codeml_like.models.codon_matrix import MatrixOptions
from codeml_like.runner.executors import Workers
from codeml_like.runner.journal import Journal
from codeml_like.runner.tasks import Runner

JOB = Job(
    (),
    tuple(map(choose_model, jones.SINGLE + jones.MULTIPLE)),
    jones.MATRIX,
    tests=tuple(tuple(map(choose_model, pair)) for pair in jones.CONTRASTS),
)
FIGURE4_TESTS = {
    "RELAX": (("RELAX_null", "RELAX"), MatrixOptions("CF3x4MG", general=True)),
    "M3wdS": (("M3(4)", "M3wdS(4)"), MatrixOptions("F3x4MG", general=True)),
}
N_PRIMATES = 7  # the first sequences
QUARTILES = (0, 0.25, 0.5, 0.75, 1)


def real_data_for(job):
    """With the primates and their stem labelled, if a model asks for labels."""
    alignment, tree = jones.real_data()
    if any(model.uses_labels for model in job.models):
        primates = ", ".join(f"'{name}'" for name in alignment.names[:N_PRIMATES])
        tree = label_foreground(tree, alignment.names, f"clade({primates})")
    return alignment, tree


def journal_in(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return Journal(folder / "replicates.jsonl")


def replay(options, name, n_sites, count, job=JOB):
    """Statistics, PRDs and p-values, each (n_contrasts, count)."""
    alignment, tree = real_data_for(job)
    like = as_alignment(alignment, states_of(alignment)[:, :n_sites])
    replicates = Replicates(job, like, tree, jones.generator(name, options.stringency), name)
    journal = options.folder and journal_in(options.folder)
    with progress_line() as progress:
        outcomes = replicates.run(Runner(Workers(options.workers), journal, progress), name, count)
    failed = np.full((3, len(job.tests)), np.nan)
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
        numbers = (real.prds[index], *np.nanquantile(prds[index], QUARTILES))
        cells = " | ".join(f"{x:.3f}" for x in numbers)
        print(f"| {' : '.join(contrast)} | {cells} | {(p_values[index] < 0.05).sum()} |")


def figure4(options):
    """The replicates are the same alignments as in figure 2, as they are in the paper."""
    rows = []
    for name in options.tests:
        contrast, matrix = FIGURE4_TESTS[name]
        models = tuple(map(choose_model, contrast))
        job = Job((), models, matrix, tests=(models,))
        alignment, tree = real_data_for(job)
        fits, (real,) = TreeFits(job, alignment, tree, Workspace()).run(with_posteriors=False)
        for model, fit in zip(contrast, fits, strict=True):
            exponent = f", k {fit.values['k']:.3f}" if model == "RELAX" else ""
            doubt = "" if fit.converged else ", unconverged"
            print(f"{model}: lnL {fit.log_likelihood:.2f}{exponent}{doubt}", flush=True)
        count = options.count or 50
        _, (loads,), (p_values,) = replay(options, "mutsel", alignment.n_sites, count, job)
        cells = " | ".join(f"{x:.4f}" for x in (real.prd, *np.nanquantile(loads, QUARTILES)))
        rows.append(
            f"| {' : '.join(contrast)} | {real.statistic:.1f} | {cells} "
            f"| {(loads >= real.prd).sum()} | {(p_values < 0.05).sum()} |"
        )
    print(
        "\n| contrast | real statistic | real PRD | least | 25% | median | 75% | most "
        "| PL >= PRD | rejections |"
    )
    print(*rows, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"table4": table4, "figure2": figure2, "figure4": figure4}
    parser.add_argument("part", choices=parts)
    parser.add_argument(
        "--tests", nargs="+", choices=FIGURE4_TESTS, default=FIGURE4_TESTS, help="for figure4"
    )
    parser.add_argument("--count", type=int, help="alignments per generator")
    parser.add_argument("--generators", nargs="+", default=("RaMoSS", "site-omega", "mutsel"))
    parser.add_argument(
        "--stringency", choices=("published", "published-2019"), default="published"
    )
    parser.add_argument("--workers", "--threads", type=int, default=2)
    parser.add_argument("--folder", type=Path, help="keeps finished replicates, to resume from")
    options = parser.parse_args()
    start = time.monotonic()
    parts[options.part](options)
    print(f"\n{(time.monotonic() - start) / 60:.1f} minutes on {options.workers} workers")


if __name__ == "__main__":
    main()
