"""How often the default search reaches the best optimum that random starts or codeml can find.

python tests/studies/optima.py [--codeml]

optima_known.tsv keeps what the random starts and codeml have found, which takes hours. A run fits
the defaults, and adds to that file only what it lacks.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import TimeoutExpired
from typing import NamedTuple
from zlib import crc32

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import genes
import numpy as np
from paml import log_likelihoods, run_codeml
from study_genes import PUBLISHED, study_gene

from codeml_like.analyses.gene import Objective
from codeml_like.models.catalogue import choose_model

MODELS = ("M2a", "M3(3)", "M8", "A", "CmC", "RaMoSS", "Dual(3x3)", "RELAX")
# codeml's model, NSsites and ncatG.
IN_CODEML = {
    "M2a": (0, 2, 3),
    "M3(3)": (0, 3, 3),
    "M4": (0, 4, 5),
    **{f"M{number}": (0, number, 10) for number in range(5, 14)},
    "A": (2, 2, 3),
    "B": (2, 3, 3),
    "CmC": (3, 2, 3),
}
KNOWN = Path(__file__).with_name("optima_known.tsv")


class Known(NamedTuple):
    starts: float = 0
    best: float = -np.inf  # lnL, from those random starts or any default fit
    codeml: float = np.nan  # -inf if it failed or ran out of time


def read_known(path):
    """By a gene's name, the checksum of its data, and the model."""
    lines = path.read_text().splitlines()[1:] if path.exists() else []
    rows = (line.split("\t") for line in lines)
    return {tuple(row[:3]): Known(*map(float, row[3:])) for row in rows}


def write_known(path, known):
    rows = ("%s\t%s\t%s\t%d\t%.4f\t%.4f\n" % (*key, *known[key]) for key in sorted(known))
    path.write_text("\t".join(("gene", "checksum", "model", *Known._fields)) + "\n" + "".join(rows))


def from_random_starts(search, objective, name, n_starts):
    random, base = np.random.default_rng(crc32(name.encode())), search.baseline.values
    ascents = search.new_ascents(objective)
    ascents.climb([genes.random_values(random, objective.space, base) for _ in range(n_starts)])
    ascents.probe()
    return ascents.optimum.summit.log_likelihood


def from_codeml(source, model):
    keys = dict(zip(("model", "NSsites", "ncatG"), IN_CODEML[model], strict=True))
    keys |= {"seqfile": "gene.fa", "treefile": "gene.nwk", "outfile": "mlc", "seqtype": 1}
    keys |= {"CodonFreq": 2, "icode": source.icode, "cleandata": 0, "omega": 1.5, "method": 1}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "gene.fa").write_text(source.fasta)
        newick = re.sub(r":[\d.]+", "", source.newick)
        newick = re.sub(r"(?<=\w)\$1", "#1", newick)  # codeml takes no clade's label on a tip
        (folder / "gene.nwk").write_text(re.sub(r"(?=[#$]1)", " ", newick) + "\n")
        (folder / "codeml.ctl").write_text("".join(f"{key} = {x}\n" for key, x in keys.items()))
        with suppress(TimeoutExpired):
            run_codeml(folder)
        return next(iter(log_likelihoods((folder / "mlc").read_text())), -np.inf)


def study(name, options, all_known):
    """For each model: the default's lnL, whether it converged, its seconds, and its rivals."""
    source = study_gene(name)
    alignment, tree = source.read()
    gene = genes.make_gene(alignment, tree)
    search, rows = genes.make_search(alignment, gene), []
    for model in options.models:
        objective = Objective(gene, choose_model(model).on(tree))
        start = time.process_time()
        default = search.fit(objective).summit
        seconds = time.process_time() - start
        key = (name, f"{crc32(repr(source).encode()):08x}", model)
        starts, best, codeml = all_known.get(key, Known())
        if options.starts > starts:
            starts = options.starts
            best = max(best, from_random_starts(search, objective, name, starts))
        if options.codeml and model in IN_CODEML and np.isnan(codeml):
            codeml = from_codeml(source, model)
        known = Known(starts, max(best, default.log_likelihood), codeml)
        rows.append((key, default.log_likelihood, default.converged, seconds, known))
    return rows


def print_table(by_model):
    print(
        "| Model | Within 0.01 of the best | Converged | Mean s | Over 0.002 below codeml "
        "| Over 0.01 above codeml | Misses |"
    )
    print("|---" + "|--:" * 5 + "|---|")
    for model, rows in by_model.items():
        gaps = {name: np.fmax(*known[1:]) - ours for name, ours, _, _, known in rows}
        misses = [f"{name}: {gap:.2f}" for name, gap in gaps.items() if gap > 0.01]
        gains = np.array([row[1] - row[4].codeml for row in rows])
        gains = gains[np.isfinite(gains)]
        converged, seconds = np.sum([row[2:4] for row in rows], axis=0)
        print(
            f"| {model} | {len(rows) - len(misses)} of {len(rows)} | {converged:.0f} "
            f"| {seconds / len(rows):.2f} | {(gains < -0.002).sum()} of {len(gains)} "
            f"| {(gains > 0.01).sum()} | {', '.join(misses)} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=6100)
    parser.add_argument("--starts", type=int, default=30)
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--real", nargs="+", default=(), choices=PUBLISHED, help="whole genes")
    parser.add_argument("--codeml", action="store_true", help="compare with codeml too")
    parser.add_argument("--known", type=Path, default=KNOWN)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.genes)
    by_model, known = defaultdict(list), read_known(options.known)
    work = partial(study, options=options, all_known=dict(known))
    with ProcessPoolExecutor(options.workers) as pool:
        for rows in pool.map(work, [*options.real, *map(str, seeds)]):
            for key, *row in rows:
                by_model[key[2]].append((key[0], *row))
                known[key] = row[-1]
            write_known(options.known, known)
    print_table(by_model)


if __name__ == "__main__":
    main()
