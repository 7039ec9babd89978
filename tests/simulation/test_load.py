"""The load test and the parametric bootstrap, from control file to JSON."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import genes
import numpy as np
import pytest
from running import COMMAND, pycodeml, read_json
from shared import SHARED, needs_shared

from codeml_like.analyses import replicates
from codeml_like.api import run_control, simulate_control
from codeml_like.control.reader import Control
from codeml_like.data.errors import InputError

NEWICK = "((s1:0.3,s2:0.2):0.3,(s3:0.2,s4:0.4):0.1,s5:0.3);"
CONSERVED = ([0.7, 0.3], [[0.03], [0.5]])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tree.nwk").write_text(NEWICK)
    Path("gene.fa").write_text(genes.simulate(np.random.default_rng(0), NEWICK, 200, *CONSERVED))


def control(**keys):
    defaults = {"seqfile": "gene.fa", "treefile": "tree.nwk", "outfile": "mlc", "CodonFreq": 2}
    defaults |= {"seqtype": 1, "models": "M0 M0wDT", "analysis": "load", "replicates": 20}
    Path("codeml.ctl").write_text("".join(f"{k} = {v}\n" for k, v in (defaults | keys).items()))
    return Control("codeml.ctl")


def run(**keys):
    run_control(control(**keys))
    return read_json(".")["datasets"][0]


def journal():
    return [json.loads(line) for line in Path("mlc.replicates").read_text().split("\n") if line]


def test_true_double_changes_exceed_the_load():
    parameters = "kappa 2, omega 0.2, alpha 0.6, beta 0.1"
    simulate_control(control(models="M0wDT", parameters=parameters, codons=400, replicates=1))
    result = run(seqfile="mlc.sim1.phy")
    (load,), (test,) = result["load"], result["tests"]
    assert load["prd"] == test["prd"] > max(load["pl"])
    assert (len(load["pl"]), load["p_value"], load["exceeds_load"]) == (20, 1 / 21, True)
    assert load["median"] == pytest.approx(np.median(load["pl"]))
    assert "Load does not explain" in Path("mlc.summary.txt").read_text()


def test_a_false_detection_is_put_down_to_load():
    Path("tree.nwk").write_text(NEWICK.replace("0.", "1."))
    simulate_control(control(generator="mutsel", parameters="kappa 3", codons=700, replicates=1))
    result = run(seqfile="mlc.sim1.phy")
    (load,) = result["load"]
    assert result["tests"][0]["p_value"] < 0.01
    assert load["exceeds_load"] is False
    assert load["rejections"] >= 10
    assert load["p_value"] == (1 + sum(pl >= load["prd"] for pl in load["pl"])) / 21
    rows = {row["statistic"]: row for row in load["realism"]}
    for name in ("M0 tree length", "M0 synonymous tree length", "columns with 1 amino acid"):
        assert rows[name]["simulated"] == pytest.approx(rows[name]["real"], rel=0.15)


def test_fast_sites_are_not_taken_for_double_changes():
    newick = genes.random_newick(np.random.default_rng(0), 10, 0.2, mark="")
    fasta = genes.simulate(np.random.default_rng(0), newick, 300, [0.88, 0.12], [[0.1], [6]])
    Path("tree.nwk").write_text(newick)
    Path("gene.fa").write_text(fasta)
    (load,) = run()["load"]
    assert load["prd"] > load["percentile_95"]
    assert load["exceeds_load"] is None
    assert "fast sites" in load["verdict"]


def test_even_codon_usage_gets_a_verdict():
    parameters = "kappa 2, omega 0.2"
    simulate_control(control(models="M0", CodonFreq=0, parameters=parameters, replicates=1))
    (load,) = run(seqfile="mlc.sim1.phy", replicates=5)["load"]
    assert all(row["passes"] for row in load["realism"])


def test_no_verdict_from_an_unlike_generator():
    # Each amino acid keeps to a pair of codons that no base frequencies would favour together.
    random = np.random.default_rng(0)
    pairs = np.array(
        [("TTA", "TTG"), ("CGT", "CGC"), ("GAC", "GAT"), ("AGC", "AGT"), ("GCG", "GCA")]
    )
    rows = pairs[random.integers(5, size=150), 1 * (random.random((5, 150)) < 0.05)]
    Path("gene.fa").write_text("".join(f">s{i + 1}\n{''.join(r)}\n" for i, r in enumerate(rows)))
    (load,) = run(replicates=3, stringency="published", generator="site-omega")["load"]
    assert load["exceeds_load"] is None
    assert "No verdict" in load["verdict"]
    assert "codons" in load["verdict"]


@pytest.mark.parametrize(
    ("generator", "analysed"),
    [
        ("mutsel", {"M2a", "branch"}),
        ("site-omega", {"CLM3", "branch"}),
        ("null", {"M2a", "CLM3", "branch", "M3(2)"}),
    ],
)
def test_a_generator_is_used_only_for_what_it_lacks(generator, analysed):
    models = "M0 M1a M2a M3(2) CLM3 branch"
    result = run(models=models, foreground="stem(s1)", generator=generator, replicates=1)
    assert {load["alternative"] for load in result["load"]} == analysed
    left_out = {entry["alternative"] for entry in result["load_left_out"]}
    assert left_out == {"M2a", "CLM3", "branch", "M3(2)"} - analysed


def test_replicates_have_the_real_gaps_and_partial_codons_count_as_missing(monkeypatch):
    lines = Path("gene.fa").read_text().split("\n")

    def with_start(triplets):
        Path("gene.fa").write_text("\n".join([lines[0], triplets + lines[1][9:], *lines[2:]]))

    seen, measure = [], replicates.measure
    monkeypatch.setattr(replicates, "measure", lambda *a: seen.append(a[1]) or measure(*a))
    with_start("---------")
    (expected,) = run(replicates=2, outfile="mlc")["load"]
    with_start("AC-NNNGGR")
    (load,) = run(replicates=2, seed=2)["load"]
    assert load["prd"] == pytest.approx(expected["prd"], abs=1e-6)
    assert len(seen) == 4
    for alignment in seen:
        assert np.argwhere(alignment.states[alignment.codons] < 0).tolist() == [
            [0, 0],
            [0, 1],
            [0, 2],
        ]


def test_the_bootstrap_of_a_regular_test_follows_chi2():
    keys = {"models": "M0 branch", "foreground": "stem(s1)", "analysis": "parametric-bootstrap"}
    result = run(**keys, replicates=150)
    (bootstrap,), (test,) = result["parametric_bootstrap"], result["tests"]
    assert np.mean(bootstrap["statistics"]) == pytest.approx(1, abs=0.35)
    assert bootstrap["p_value"] == pytest.approx(test["p_value"], abs=0.12)


def test_a_failed_replicate_is_counted_and_shown(monkeypatch):
    calls, measure = iter(range(100)), replicates.measure

    def sometimes(*arguments):
        if next(calls) == 1:
            raise InputError("an impossible site")
        return measure(*arguments)

    monkeypatch.setattr(replicates, "measure", sometimes)
    (load,) = run(replicates=4, generator="null")["load"]
    assert [pl is None for pl in load["pl"]] == [False, True, False, False]
    assert (load["failed"], load["exceeds_load"]) == (1, None)
    assert "1 replicate failed: an impossible site" in Path("mlc.summary.txt").read_text()


def test_changed_inputs_do_not_reuse_replicates_but_more_replicates_do():
    first = run(replicates=3, generator="null")["load"][0]["pl"]
    assert run(replicates=5, generator="null")["load"][0]["pl"][:3] == first
    assert len(journal()) == 5
    run(replicates=2, generator="null", seed=9)
    run(replicates=2, generator="null", CodonFreq=1)
    assert len(journal()) == 9


def test_a_killed_run_goes_on_to_the_same_results_with_any_number_of_workers(tmp_path):
    expected = run(replicates=60, generator="null")["load"]
    Path("mlc.replicates").unlink()
    arguments = [*COMMAND, "run", "--threads", "2"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        while not Path("mlc.replicates").exists() and process.poll() is None:
            time.sleep(0.01)
        os.kill(process.pid, signal.SIGKILL)
        # The pipe closes only when the workers, which share it, have ended too.
        process.communicate(timeout=120)
    assert not Path("mlc.json").exists()
    with Path("mlc.replicates").open("a") as file:
        file.write('\n{"work": "cut sho')

    finished = pycodeml(tmp_path, "run", "--threads", "3")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert read_json(".")["datasets"][0]["load"] == expected
    assert Path("mlc.replicates").read_text().count('"outcome"') == 60


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"models": "M0"}, "no test"),
        ({"tests": "none"}, "no test"),
        ({"models": "M0", "runmode": -2}, "pairs"),
        ({"models": "A_null A", "foreground": "each"}, "one foreground"),
        ({"generator": "other"}, "mutsel, site-omega, null"),
        ({"replicates": 0}, "between 1 and"),
    ],
)
def test_mistakes_are_refused_before_any_fit(keys, phrase):
    with pytest.raises(InputError, match=phrase):
        control(**keys).job()


@needs_shared
def test_tables_1_to_3_of_jones_et_al():
    data = SHARED / "data" / "paml"
    result = run(
        seqfile=data / "mtCDNAmam.nuc",
        treefile=data / "mtCDNAmam.trees",
        icode=1,
        CodonFreq=5,
        threads=2,
        analysis="none",
        models="M0 M3(2) CLM3 RaMoSS M0wDT M3wDT(2) CLM3wDT RaMoSSwDT",
    )
    fits = result["fits"]
    single = [-92006.190, -89162.043, -88880.165, -88676.739]
    multiple = [-91279.650, -88930.025, -88786.375, -88635.098]
    assert [fit["lnL"] for fit in fits] == pytest.approx(single + multiple, abs=0.002)
    assert result["saturated_lnL"] == pytest.approx(-26752.253, abs=0.001)
    prds = [test["prd"] for test in result["tests"] if "wDT" not in test["null"]]
    assert prds == pytest.approx([4.36, 0.43, 0.31, 1.11, 0.36, 0.14, 0.06], abs=0.005)
    percentages = [np.ravel([*fit["change_percentages"].values()]) for fit in fits[4:]]
    expected = [
        (76.4, 21.5, 2.1, 95.6, 4.1, 0.3),
        (83.0, 16.7, 0.3, 96.7, 3.3, 0.0),
        (86.5, 13.5, 0.0, 97.4, 2.6, 0.0),
        (90.3, 9.7, 0.0, 98.0, 2.0, 0.0),
    ]
    assert np.array(percentages) == pytest.approx(np.array(expected), abs=0.051)
    by_category = list(fits[-1]["lnL_by_category"].values())
    assert by_category == pytest.approx([-516, -496, -34215, -53408], abs=1)
    rows = [line.split("\t") for line in Path("mlc.sites.tsv").read_text().splitlines()]
    switching = rows[0].index("p_switching")
    assert sum(row[2] == "RaMoSSwDT" and float(row[switching]) > 0.8 for row in rows) == 296
