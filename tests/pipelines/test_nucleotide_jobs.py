"""Nucleotide models and their boundary tests, from control file to JSON."""

from pathlib import Path

import genes
import numpy as np
import pytest
from reference import nucleotide_model
from reference.nucleotide_model import Model, reversible
from running import pycodeml, read_json
from scipy import stats
from shared import SHARED, needs_shared

import codeml_like
from codeml_like.api import run_control
from codeml_like.control.reader import Control
from codeml_like.data.errors import InputError

NEWICK = "((s1:0.2,s2:0.1):0.1,(s3:0.2,s4:0.3):0.1,s5:0.3);"
HKY = reversible([4, 1, 1, 1, 1, 4], [0.3, 0.2, 0.35, 0.15])


def write_gene(model, n_sites=900, seed=0):
    tree, random = genes.read_tree(NEWICK, genes.names_of(5)), np.random.default_rng(seed)
    text = nucleotide_model.simulate(random, tree, tree.lengths, model, n_sites)
    Path("gene.fa").write_text(text)
    return text.split()[1::2]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_gene(Model(HKY, 0.5))


def run(newick=NEWICK, **keys):
    Path("tree.nwk").write_text(newick)
    keys = {"seqfile": "gene.fa", "treefile": "tree.nwk", "outfile": "mlb", "seqtype": 0} | keys
    Path("codeml.ctl").write_text("".join(f"{key} = {x}\n" for key, x in keys.items()))
    run_control(Control("codeml.ctl"))
    return read_json(".", "mlb")["datasets"]


def by_pair(result):
    return {(test["null"], test["alternative"]): test for test in result["tests"]}


def test_a_search_finds_the_tree_of_the_simulation():
    (given,) = run(models="HKY+G")
    (found,) = run("((s1,s3),(s2,s4),s5);", models="HKY+G", runmode=5)
    assert found["fits"][0]["lnL"] == pytest.approx(given["fits"][0]["lnL"], abs=1e-4)
    assert "best tree" in Path("mlb").read_text().lower()


def test_the_null_distribution_follows_the_boundary_parameters():
    (result,) = run(models="jc K80 HKY85 hky+g HKY+I HKY+G+I")
    tests = by_pair(result)
    assert [fit["model"] for fit in result["fits"]][2:] == ["HKY", "HKY+G", "HKY+I", "HKY+I+G"]
    for pair, distribution, basis in (
        (("JC", "K80"), "chi2(1)", "asymptotic"),
        (("K80", "HKY"), "chi2(3)", "conventional"),
        (("HKY", "HKY+G"), "chibar2(1)", "asymptotic"),
        (("HKY", "HKY+I"), "chibar2(1)", "asymptotic"),
        (("JC", "HKY+G"), "chibar2(5)", "conventional"),
        (("HKY+G", "HKY+I+G"), "chibar2(1)", "asymptotic"),
    ):
        assert (tests[pair]["distribution"], tests[pair]["basis"]) == (distribution, basis)
    assert ("HKY+I", "HKY+G") not in tests
    one, both = tests["HKY", "HKY+G"], tests["HKY", "HKY+I+G"]
    assert one["p_value"] == pytest.approx(stats.chi2.sf(one["statistic"], 1) / 2)
    # Gamma rates and invariant sites do nearly the same, so both are seldom estimated inside.
    weights = [float(w) for w in both["distribution"].removeprefix("chibar2(2;")[:-1].split(",")]
    assert 0.01 < weights[2] < 0.15
    expected = np.dot(weights[1:], stats.chi2.sf(both["statistic"], [1, 2]))
    assert both["p_value"] == pytest.approx(expected, rel=0.01)


def test_gamma_reaches_its_null():
    statistics = []
    for seed in range(12):
        write_gene(Model(HKY), 300, seed)
        (result,) = run(models="HKY HKY+G", estFreq=1)
        null, alternative = (fit["lnL"] for fit in result["fits"])
        (alone,) = run(models="HKY+G", estFreq=1)[0]["fits"]
        assert alternative == pytest.approx(alone["lnL"], abs=1e-6)
        assert alone["lnL"] > null - 1e-6
        assert (result["tests"][0]["p_value"] == 1) == ("shape" in alone["at_bounds"])
        statistics.append(result["tests"][0]["statistic"])
    assert 3 <= sum(x < 1e-6 for x in statistics) <= 9


def test_codon_positions():
    rows = write_gene(Model(HKY))
    first, _, third = run(models="HKY", positions="each")
    (both,) = run(models="HKY", positions="1, 2")
    assert (first["part"], both["part"], both["n_sites"]) == (
        "position 1",
        "positions 1 and 2",
        600,
    )
    Path("third.fa").write_text("".join(f">s{i}\n{row[2::3]}\n" for i, row in enumerate(rows, 1)))
    (alone,) = run(models="HKY", seqfile="third.fa")
    assert third["fits"][0]["lnL"] == pytest.approx(alone["fits"][0]["lnL"], abs=1e-6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": "M0"}, "models = M0: .*nucleotide models are"),
        ({"models": "HKY+G+G"}, "not supported"),
        ({"models": "BH+G"}, "neither"),
        ({"models": "HKY", "fix_alpha": 0}, r"HKY\+G"),
        ({"models": "HKY GTR", "tests": "GTR:HKY"}, "not a special case"),
        ({"model": 9}, "model = 9"),
        *(({key: 2}, f"{key} = 2") for key in ("nhomo", "nparK", "NSsites", "rho")),
        ({"fix_rho": 0}, "fix_rho"),
        ({"runmode": -2}, "nucleotides take 0"),
        ({"runmode": 4, "models": "UNREST"}, "reversible"),
        ({"clock": 3}, "clock = 3"),
        ({"clock": 2}, "with and without a label"),
        ({"clock": 1, "fix_blength": 2}, "Drop one"),
        ({"clock": 1, "newick": "(((s1,s2)@5,s3)@4,(s4,s5));"}, "each age"),
        ({"positions": 4}, "positions = 4"),
        ({"analysis": "load"}, "load needs seqtype = 1"),
        ({"analysis": "parametric-bootstrap"}, "no test"),
        ({"analysis": "misfits", "outgroup": "s9"}, "'s9' is not the name"),
        ({"seqtype": 1, "positions": 3}, "for nucleotides"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(keys, message):
    with pytest.raises(InputError, match=message):
        run(**keys)


@pytest.mark.parametrize(
    "rows", [["ACGT"] * 5, ["AAAA"] * 5, ["AAT-", "ATT-", "TTT-", "AAA-", "----"]]
)
def test_data_that_say_almost_nothing(rows):
    Path("gene.fa").write_text("".join(f">s{i}\n{row}\n" for i, row in enumerate(rows, 1)))
    (result,) = run(models="JC F84 HKY+G GTR+I+G UNREST", getSE=1, RateAncestor=1)
    assert all(fit["converged"] and fit["lnL"] < 1e-9 for fit in result["fits"])


def test_mixtures_from_python_and_the_command_line():
    for df, x in ((1, 3.0), (2, 5.0), (7, 300.0)):
        below = stats.chi2.sf(x, df - 1) if df > 1 else 0
        assert codeml_like.chibar2_p_value(x, df) == pytest.approx(
            (below + stats.chi2.sf(x, df)) / 2
        )
        assert codeml_like.chibar2_p_value(
            codeml_like.chibar2_point(0.01, df), df
        ) == pytest.approx(0.01)
    assert codeml_like.chibar2_p_value(1e-7, 1) == codeml_like.chibar2_p_value(-0.01, 3) == 1
    assert codeml_like.chibar2_point(0.6, 1) == 0
    assert codeml_like.chibar2_point(0.05, weights={3: 1}) == pytest.approx(stats.chi2.isf(0.05, 3))
    printed = pycodeml(".", "chibar2", "4.2306", "--weights", ".25", ".5", ".25").stdout
    assert "p-value:      0.0499" in printed or "p-value:      0.0500" in printed
    assert "0.01    7.2895" in printed
    for arguments in (["--df", "0"], ["--weights", "1", "1"], ["nan", "--df", "1"], ["3"]):
        finished = pycodeml(".", "chibar2", *arguments)
        assert (finished.returncode, finished.stderr.count("\n")) == (1, 1)


@needs_shared
def test_the_nine_comparisons_of_goldman_and_whelan():
    (result,) = run(
        "((1,2),3,(4,5));",
        seqfile=SHARED / "data/paml/brown.nuc",
        models="JC K80 F81 HKY JC+G K80+G F81+G HKY+G",
        estFreq=1,
    )
    for null, alternative, df, statistic, p_value in (
        ("JC", "JC", 1, 23.8608, 5.18e-7),
        ("K80", "K80", 1, 43.8344, 1.79e-11),
        ("F81", "F81", 1, 32.5859, 5.70e-9),
        ("HKY", "HKY", 1, 93.9696, 1.60e-22),
        ("JC", "K80", 2, 375.2425, 1.71e-82),
        ("JC", "F81", 4, 183.8932, 6.07e-39),
        ("JC", "HKY", 5, 592.3486, 4.90e-126),
        ("K80", "HKY", 4, 260.9404, 1.57e-55),
        ("F81", "HKY", 2, 441.0413, 8.79e-97),
    ):
        test = by_pair(result)[null, f"{alternative}+G"]
        assert (test["distribution"], test["basis"]) == (f"chibar2({df})", "asymptotic")
        assert test["statistic"] == pytest.approx(statistic, abs=1e-4)
        assert test["p_value"] == pytest.approx(p_value, rel=0.005, abs=0)
