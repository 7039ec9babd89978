"""Gamma rates, partitions, clocks and proportional lengths for codons."""

import re
from pathlib import Path

import numpy as np
import pytest
from control.study import SEQUENCES, fits, phylip, ratio_tests, run_study
from paml import log_likelihoods, needs_codeml, run_codeml

ROOTED = "5 1\n(((ant:0.1, bee:0.2) #0:0.1, (cod:0.1, doe:0.3) #0:0.2) #0:0.1, eel:0.3);"
LOCAL = "5 1\n(((ant #1, bee #1) #1, (cod #0, doe #0) #0) #0, eel #0);"
UNROOTED = "5 1\n((ant:0.1, bee:0.2):0.1, (cod:0.1, doe:0.3):0.2, eel:0.3);"
GAPPY = SEQUENCES | {"bee": "------ACN" + SEQUENCES["bee"][9:]}
GENES = {"alignment": phylip(GAPPY).replace("180\n", "180 G\nG 2 20 40\n")}
GAMMA = {"fix_alpha": 0, "alpha": 0.5, "ncatG": 3}
STUDIES = [
    GAMMA | {"getSE": 1},
    {"alpha": 0.7, "fix_omega": 1, "omega": 1},
    {"fix_blength": 3, "NSsites": 1},
    {"clock": 1, "tree": ROOTED, "NSsites": 2},
    {"clock": 1, "tree": ROOTED, "getSE": 1} | GAMMA,
    {"clock": 2, "tree": LOCAL},
    *(GENES | {"Mgene": option} for option in (0, 2, 3)),
    GENES | {"Mgene": 4, "fix_omega": 1, "omega": 1, "getSE": 1},
    GENES | {"Mgene": 2, "clock": 1, "tree": ROOTED} | GAMMA,
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@needs_codeml
@pytest.mark.parametrize("study", STUDIES, ids=lambda study: " ".join(study))
def test_codeml_agrees_at_our_estimates(study):
    study = {"tree": UNROOTED, "model": 0, "alignment": phylip(GAPPY)} | study
    (fit,) = fits(run_study(**study))
    assert fit["converged"]
    Path("in.codeml").write_text(" ".join(["-1", *(f"{x:.12f}" for x in fit["vector"])]))
    assert fits(run_study(**study))[0]["lnL"] == pytest.approx(fit["lnL"], abs=1e-6)
    run_codeml(".")
    theirs = Path("mlc").read_text()
    assert "pycodeml" not in theirs
    assert log_likelihoods(theirs) == pytest.approx([fit["lnL"]], abs=1e-5)
    if "getSE" in study and not fit["at_bounds"]:
        errors = re.search(r"SEs for parameters:\n(.*)", theirs)[1].split()
        assert fit["standard_errors"] == pytest.approx(np.array(errors, float), rel=0.01)


def test_a_clock_keeps_the_tips_level_under_every_model():
    result = run_study(tree=ROOTED, clock=1, models="M0 M0+G M1a M2a", RateAncestor=1)
    for fit in fits(result):
        depths = dict.fromkeys(["6"], 0.0)
        for branch, length in zip(
            fit["branches"], fit["parameters"]["branch_lengths"], strict=True
        ):
            parent, child = branch.split("..")
            depths[child] = depths[parent] + length
        assert [depths[tip] for tip in "12345"] == pytest.approx(
            [fit["node_ages"][5]] * 5, abs=1e-7
        )
    assert [test["distribution"] for test in ratio_tests(result)] == ["chibar2(1)", "chi2(2)"]
    assert Path("mlc.ancestors.fasta").read_text().count(">") == 4 * 4


def test_dated_nodes_only_change_the_unit_of_time():
    (plain,) = fits(run_study(tree=ROOTED, clock=1))
    (dated,) = fits(run_study(tree=ROOTED.replace(") #0:0.1, eel", ") @40, eel"), clock=1))
    assert (dated["lnL"], dated["np"]) == pytest.approx((plain["lnL"], plain["np"]), abs=1e-5)
    unit = dated["parameters"]["clock_rate"]
    assert np.multiply(dated["node_ages"], unit) == pytest.approx(plain["node_ages"], rel=1e-3)
    assert dated["node_ages"][6] == 40


def test_genes_apart_are_the_genes_alone():
    _, second = run_study(tree=UNROOTED, Mgene=1, models="M1a", **GENES)["datasets"]
    assert Path("Gene2.seq").read_text().split()[:2] == ["5", "120"]
    (alone,) = fits(run_study(tree=UNROOTED, models="M1a", seqfile="Gene2.seq"))
    assert (second["part"], second["fits"][0]["lnL"]) == ("gene 2", pytest.approx(alone["lnL"]))


def test_partitions_with_everything():
    study = (
        GENES | GAMMA | {"tree": "((ant, bee), (cod, doe), eel); ((ant, cod), (bee, doe), eel);"}
    )
    result = run_study(**study, Mgene=4, Malpha=1, getSE=2, RateAncestor=1, verbose=2)
    first, _ = fits(result)
    assert first["np"] == 7 + 1 + 2 * 3
    assert first["partition_rates"][0] == 1
    assert len(result["datasets"][0]["tree_comparisons"]) == 2
    assert Path("rates").read_text().count("Rate (posterior mean") == 2
    assert Path("rst2").read_text().count("Hessian") == 2
