"""CPU seconds, on one thread, of the embedding bootstrap, and of single fits against cogent3's.

usage: embedding.py mtCDNAmam.nuc [--cogent3 PYTHON]

The alignment is in PAML's examples. PYTHON is an interpreter that can import cogent3. Both
programs are timed in process, from an alignment in memory, after a first fit that is not counted.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from statistics import median

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from codeml_like.analyses.embedding.bootstrap import Null, bootstrap
from codeml_like.analyses.embedding.general import fit_general
from codeml_like.analyses.embedding.search import staged_fits
from codeml_like.analyses.embedding.tables import TRIAD, count_patterns, table_problem
from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.sites import to_sites
from codeml_like.runner.tasks import Runner

HUMAN_MOUSE_OPOSSUM = [0, 16, 18]
# Rows of the alignment, the codon position from 0, and the edge
EDGES = [(HUMAN_MOUSE_OPOSSUM, 0, 1), ([10, 11, 19], 2, 2), ([0, 6, 12], 2, 2)]
COGENT3 = """
import json, sys, time
from cogent3 import get_model, make_aligned_seqs, make_tree

def fit(name, rows, **limits):
    alignment = make_aligned_seqs(dict(zip("abc", rows)), moltype="dna")
    start = time.process_time()
    model = get_model(name, optimise_motif_probs=True)
    function = model.make_likelihood_function(make_tree("(a,b,c);"))
    function.set_alignment(alignment)
    if name == "GN":
        function.set_time_heterogeneity(is_independent=True)
    function.optimise(local=True, show_progress=False, limit_action="ignore", **limits)
    return time.process_time() - start, float(function.lnL)

cases = json.load(sys.stdin)
for case in cases[:2]:
    fit(*case, max_evaluations=50)
print(json.dumps([[fit(*case), fit(*case, max_restarts=3, tolerance=1e-8)] for case in cases]))
"""


def triad(alignment, rows, position):
    sites = to_sites(alignment, False, print, (position,))
    return sites._replace(names=tuple(sites.names[row] for row in rows), codes=sites.codes[rows])


def timed_fit(sites, name):
    start = time.process_time()
    fit = fit_general(sites, TRIAD, name)
    return time.process_time() - start, fit.log_likelihood


def single_fits(alignment, python):
    cases = [
        (n, p, triad(alignment, HUMAN_MOUSE_OPOSSUM, p)) for p in range(3) for n in ("BH", "GN")
    ]
    theirs = [[]] * len(cases)
    if python:
        spelt = [
            (name, ["".join(sites.alphabet.symbols[code] for code in row) for row in sites.codes])
            for name, _, sites in cases
        ]
        printed = subprocess.check_output([python, "-c", COGENT3], input=json.dumps(spelt).encode())
        theirs = json.loads(printed)
    print("model, position: seconds and lnL here; cogent3 by default; with 3 restarts to 1e-8")
    for (name, position, sites), runs in zip(cases, theirs, strict=True):
        times, heights = zip(*(timed_fit(sites, name) for _ in range(6)), strict=True)
        seconds = median(times[1:])
        others = "".join(f"; {t:.2f} {lnl:.4f} ({t / seconds:.0f}x)" for t, lnl in runs)
        print(f"{name}, {position + 1}: {seconds:.4f} {heights[0]:.4f}{others}", flush=True)


def bootstraps(alignment, count):
    for rows, position, edge in EDGES:
        sites, start = triad(alignment, rows, position), time.process_time()
        fits = staged_fits(table_problem(count_patterns(sites.states, 4)), [edge])
        mixed = fits.mixed[edge].estimate
        null = Null(sites.names, edge, sites.n_sites, mixed.root, mixed.matrices)
        (test,) = bootstrap([null], [fits.statistic(edge)], count, 1, Runner())
        print(
            f"{sites.names[edge]} of {', '.join(sites.names)}, position {position + 1}: {count} "
            f"replicates in {time.process_time() - start:.1f} s, {test.n_failed} failed, "
            f"p = {test.p_value:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("alignment", type=Path)
    parser.add_argument("--cogent3")
    parser.add_argument("--replicates", type=int, default=1000)
    options = parser.parse_args()
    data = read_alignments(options.alignment.read_text(), options.alignment.name, print)[0]
    single_fits(data, options.cogent3)
    if options.replicates:
        bootstraps(data, options.replicates)
