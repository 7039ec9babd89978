"""Replays the nine comparisons of Goldman & Whelan (2000) under their nulls, and two with +I.

python tests/studies/boundary_calibration.py --replicates 500

Each null is fitted to an alignment, by default the five primates in ../shared, and simulated from.
The last column is the power when the rates of the same model have a gamma shape of 2.
"""

import argparse
import os
import sys
from collections import defaultdict
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import genes
import numpy as np
from scipy import stats
from shared import SHARED

from codeml_like.analyses.boundary_tests import boundary_tests
from codeml_like.analyses.chibar import NO_DIFFERENCE, chibar2_point
from codeml_like.analyses.results import Setting
from codeml_like.analyses.site_fits import fit_models
from codeml_like.analyses.site_job import SiteOptions
from codeml_like.analyses.site_objective import SiteData
from codeml_like.analyses.site_replicates import site_source
from codeml_like.data.sites import to_sites
from codeml_like.engine.workspace import Workspace
from codeml_like.models.nucleotide import choose_nucleotide_model

COMPARISONS = {
    "JC": {"JC+G": "A", "K80+G": "E", "F81+G": "F", "HKY+G": "G", "JC+I": "", "JC+I+G": ""},
    "K80": {"K80+G": "B", "HKY+G": "H"},
    "F81": {"F81+G": "C", "HKY+G": "J"},
    "HKY": {"HKY+G": "D"},
}


def model(name):
    return choose_nucleotide_model(name, 4)._replace(estimates_frequencies=True)


def replicate_tests(data, truth, null, count):
    """The tests of each alternative, over alignments simulated from the fit `truth`."""
    models = [model(name) for name in (null, *COMPARISONS[null])]
    contrasts, found = [(models[0], other) for other in models[1:]], defaultdict(list)
    for number in range(count):
        drawn = site_source(data, truth).draw(
            np.random.default_rng([len(null), ord(null[0]), number])
        )
        own = SiteData(drawn, data.options, data.workspace)
        for test in boundary_tests(own, fit_models(own, truth.setting, models), contrasts):
            found[test.alternative.model.name].append(test)
    return found


def fit_to_theory(tests):
    """Pearson's p-value over ten equally likely bins; those inside the atom at 0 are one."""
    p_values = np.array([test.p_value for test in tests])
    edges = np.linspace(0, 1, 11)
    if tests[0].df == 1 or ";" in tests[0].distribution:
        edges = np.append(edges[:6], 1)
    return stats.chisquare(np.histogram(p_values, edges)[0], np.diff(edges) * len(tests)).pvalue


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=500)
    parser.add_argument("--alignment", type=Path, default=SHARED / "data/paml/brown.nuc")
    parser.add_argument("--tree", default="((1,2),3,(4,5));", help="in Newick")
    options = parser.parse_args()
    read = genes.read_alignments(options.alignment.read_text(), "alignment", genes.ignore)[0]
    data = SiteData(to_sites(read, False, genes.ignore), SiteOptions(), Workspace())
    setting = Setting(genes.read_tree(options.tree, read.names), 1)
    print(
        "| | Null : alternative | df | Zeros | Mean (theory) | 95% point (theory) | Size | Size by "
        "chi2 | Fit p | Power |\n|---|---" + "|--:" * 8 + "|"
    )
    for null, alternatives in COMPARISONS.items():
        varied = model(f"{null}+G")._replace(fixed_shape=2.0)
        truth, other = (fit_models(data, setting, [own])[0] for own in (model(null), varied))
        under_gamma = replicate_tests(data, other, null, options.replicates // 10)
        for name, tests in replicate_tests(data, truth, null, options.replicates).items():
            x, df = np.array([test.statistic for test in tests]), tests[0].df
            theory = (f" ({df - 0.5})", f" ({chibar2_point(0.05, df):.2f})")
            theory = ("", "") if ";" in tests[0].distribution else theory
            size, power = (
                np.mean([test.p_value < 0.05 for test in own]) for own in (tests, under_gamma[name])
            )
            assert all(test.alternative.converged and test.null.converged for test in tests)
            zeros = np.mean(x < NO_DIFFERENCE)
            print(
                f"| {alternatives[name]} | {null} : {name} | {df} | {zeros:.2f} "
                f"| {x.mean():.2f}{theory[0]} | {np.quantile(x, 0.95):.2f}{theory[1]} | {size:.3f} "
                f"| {np.mean(stats.chi2.sf(x, df) < 0.05):.3f} | {fit_to_theory(tests):.2f} "
                f"| {power:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
