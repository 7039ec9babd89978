"""Synonymous rate variation and RELAX, from control file to files, on simulated genes."""

import csv
from pathlib import Path

import genes
import numpy as np
import pytest
from running import read_json

from codeml_like.api import run_control, simulate_control
from codeml_like.control.reader import Control
from codeml_like.data.errors import InputError

NEWICK = "((s1:0.3,s2:0.2)$1:0.3,(s3:0.2,s4:0.4):0.1,s5:0.3);"
RELAX = "RELAX_null RELAX"
FAST_SITES = (
    "kappa 2, synonymous_proportions 0.8 0.2, synonymous_rates 0.25 4, "
    "proportions 0.8 0.2, omegas 0.05 1.5"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fasta = genes.simulate(np.random.default_rng(0), NEWICK, 150, [0.7, 0.3], [[0.03], [0.5]])
    Path("gene.fa").write_text(fasta)


def control(newick=NEWICK, **keys):
    Path("tree.nwk").write_text(newick)
    defaults = {"seqfile": "gene.fa", "treefile": "tree.nwk", "outfile": "mlc", "CodonFreq": 5}
    keys = defaults | {"seqtype": 1} | keys
    Path("codeml.ctl").write_text("".join(f"{key} = {x}\n" for key, x in keys.items()))
    return Control("codeml.ctl")


def run(**keys):
    run_control(control(**keys))
    return read_json(".")["datasets"][0]


def test_dual_recovers_the_rates_and_the_fast_sites():
    simulate_control(control(models="Dual(2x2)", parameters=FAST_SITES, codons=3000))
    result = run(seqfile="mlc.sim1.phy", models="M3(2) m3wds(2)")
    fit, (test,) = result["fits"][1], result["tests"]
    assert (fit["model"], fit["np"], test["distribution"]) == ("M3wdS(2)", 13, "chi2(2)")
    assert fit["parameters"]["synonymous_rates"] == pytest.approx([0.25, 4], rel=0.2)
    assert fit["rate_variation"]["synonymous_cv"] == pytest.approx(1.5, rel=0.1)
    with open("mlc.sites.tsv") as table, open("mlc.sim1.truth.tsv") as truth:
        rows = list(csv.DictReader(table, delimiter="\t"))[3000:]
        is_fast = np.array([int(row["class"]) > 2 for row in csv.DictReader(truth, delimiter="\t")])
    speeds = np.array([float(row["mean_synonymous"]) for row in rows])
    assert speeds.mean() == pytest.approx(1, abs=1e-3)
    assert speeds[is_fast].mean() > 3 * speeds[~is_fast].mean()
    classes = fit["site_classes"]
    prior = np.dot(classes["weights"], np.ravel(classes["omegas"]) > 1)
    posterior, factor = (float(rows[0][name]) for name in ("p_selected", "bayes_factor"))
    assert posterior == pytest.approx(factor * prior / (factor * prior + 1 - prior), abs=1e-4)


def test_gamma_rates_reach_their_null():
    result = run(models="Nonsynonymous(3)+G Dual(3 x 3) + G")
    (test,), shape = result["tests"], result["fits"][1]["parameters"]["synonymous_shape"]
    assert test["distribution"] == "chibar2(1)"
    assert (test["statistic"] < 1e-6) == (shape > 1e6)


def test_lineage_dual_reports_sites_branch_by_branch():
    simulate_control(control(models="Dual(2x2)", parameters=FAST_SITES, codons=200))
    result = run(seqfile="mlc.sim1.phy", models="Dual(2x2) LineageDual(2x2)")
    assert result["tests"][0]["df"] == 6
    branches = {site["branch"] for site in result["fits"][1]["selected_sites"]}
    assert {"s1", "s4"} <= branches


@pytest.mark.parametrize(
    "keys",
    [
        {"newick": "((s1#1,s2#1)#1,(s3,s4),s5);"},
        {"newick": "((s1{Test},s2{Test}){Test},(s3,s4),s5);"},
        {"newick": "((s1{test},s2{test}){test},(s3#,s4#)#,s5#);".replace("#", "{Reference}")},
        {"newick": "((s1,s2),(s3,s4),s5);", "foreground": "clade(s1, s2)"},
        {"newick": "(((s1,s2)$1,(s3,s4)),s5);"},
        {"newick": "(s1#1,(s2#1,((s3,s4),s5)#1)#1);"},
    ],
)
def test_every_way_to_mark_the_test_branches(keys):
    expected, found = (run(models="RELAX", **own)["fits"][0] for own in ({}, keys))
    assert (found["lnL"], found["np"]) == pytest.approx((expected["lnL"], 14), abs=1e-4)


@pytest.mark.parametrize(
    ("newick", "message"),
    [
        ("((s1,s2),(s3,s4),s5);", "needs a branch label"),
        ("((s1,s2)$1,(s3,s4)$2,s5);", "two sets of branches"),
        ("((s1,s2),(s3,s4),s5)$1;", "only one"),
        ("((s1,s2)$1,((s3,s4),s5));", "at the root have different labels"),
    ],
)
def test_unusable_labels_are_refused(newick, message):
    with pytest.raises(InputError, match=f"tree.nwk.*{message}"):
        run(newick=newick, models=RELAX)


def test_relax_finds_the_direction():
    for k, word in ((0.2, "relaxed"), (3, "intensified")):
        values = f"kappa 2, proportions 0.6 0.35 0.05, omega1 0.1, omega2 0.4, omega3 1.1, k {k}"
        simulate_control(control(models="RELAX", parameters=values, codons=1000))
        run(seqfile="mlc.sim1.phy", models=RELAX)
        assert f"Selection is {word} on the test" in Path("mlc.summary.txt").read_text()


@pytest.mark.parametrize(
    "models", [RELAX, "Nonsynonymous(2) Dual(2x2)", "Dual(2x2)+G LineageDual(2x2)+G"]
)
def test_the_tests_go_through_load_and_the_bootstrap(models):
    result = run(models=models, analysis="load parametric-bootstrap", replicates=2)
    (load,), (bootstrap,) = result["load"], result["parametric_bootstrap"]
    assert (load["generator"], load["failed"], len(load["pl"])) == ("mutsel", 0, 2)
    assert (bootstrap["generator"], bootstrap["failed"]) == (models.split()[0], 0)


def test_a_hyphy_batch_file_is_refused():
    Path("relax.bf").write_text('LoadFunctionLibrary("a.bf");\n')
    with pytest.raises(InputError, match=r"relax\.bf: HyPhy batch files are not read"):
        Control("relax.bf")
