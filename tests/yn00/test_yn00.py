"""yn00's methods against a slow twin and against PAML, and its files and refusals."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from Bio.Phylo.PAML import yn00
from control.study import SEQUENCES, phylip, simulate
from data.reading import refusal
from paml import assert_same, lay_out_case, read_output, run_paml
from reference.yang_nielsen import Pair
from running import pycodeml, read_json
from shared import SHARED, needs_shared

from codeml_like.analyses import yn00 as analysis
from codeml_like.analyses.yn00_formulas import corrected
from codeml_like.api import read_control, run_control
from codeml_like.control import yn00 as control
from codeml_like.control.yn00_keys import is_for_yn00
from codeml_like.reports.long_tables import long_table

PAML = shutil.which("yn00", path="/usr/lib/paml/bin")
GENE = simulate(seed=2, n_codons=300)
SATURATED = {"a": "ATGAAACCCGGGTTTCTA", "b": "ATGAAACCCGGGTTTCTA", "c": "CCCCCCAAAAAACCCGGG"}


def run_yn00():
    run_control(read_control("yn00.ctl", "yn00"))


def write(alignment, name="yn00.ctl", **keys):
    Path("gene.phy").write_text(alignment if isinstance(alignment, str) else phylip(alignment))
    keys = {"seqfile": "gene.phy", "outfile": "yn"} | keys
    Path(name).write_text("".join(f"{key} = {value}\n" for key, value in keys.items()))


def run(alignment, **keys):
    write(alignment, **keys)
    run_yn00()
    return read_json(".", "yn")


def pairs_of(alignment, **keys):
    return run(alignment, **keys)["datasets"][0]["pairs"]


def twin(pair, icode=0):
    return Pair(*(re.findall("...", GENE[name]) for name in pair["sequences"]), icode)


@pytest.mark.parametrize("icode", [0, 4, 5])
def test_equal_paths_match_the_twin(icode):
    for pair in pairs_of(GENE, pairkappa=1, icode=icode)[1::4]:
        slow = twin(pair, icode)
        expected = slow.estimates(slow.kappa())
        assert {key: pair[key] for key in expected} == pytest.approx(expected, rel=1e-6)
        assert pair["LPB93"] == pytest.approx(slow.lpb93(), rel=1e-6)


def test_weighted_paths_reach_a_fixed_point_of_the_twin():
    pair, unweighted = pairs_of(GENE, weighting=1)[1], pairs_of(GENE)[1]
    slow, values = twin(pair), (pair["t"], pair["kappa"], pair["omega"])
    expected = slow.estimates(pair["kappa"], slow.transition_probability(*values))
    assert {key: pair[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    assert pair["converged"] and abs(pair["dS"] - unweighted["dS"]) > 2e-3


def test_kappa_is_the_mean_unless_each_pair_is_to_have_its_own():
    own = [pair["kappa"] for pair in pairs_of(GENE, pairkappa=1)]
    assert len(set(own)) == 10
    for keys in ({}, {"commonkappa": 0}):
        result = run(GENE, **keys)
        kappas = [pair["kappa"] for pair in result["datasets"][0]["pairs"]]
        assert kappas == pytest.approx([np.mean(own)] * 10)
        assert ("pairkappa = 1" in str(result["warnings"])) == bool(keys)


def test_blocks_and_threads_change_nothing(monkeypatch):
    expected = pairs_of(GENE, weighting=1)
    monkeypatch.setattr(analysis, "_MATRICES_AT_ONCE", 3)
    assert pairs_of(GENE, weighting=1, threads=2) == expected


@pytest.mark.parametrize(
    ("bases", "transitions", "transversions", "distance", "is_saturated"),
    [
        ((50, 0, 50, 0), 10, 5, -np.log(0.75) / 2 - np.log(0.9) / 4, False),  # K80
        ((40, 30, 20, 10), 30, 0, -0.75 * np.log(0.6), False),  # JC69
        ((25, 25, 25, 25), 30, 60, 0.75 * np.log(100), True),
        ((25, 25, 25, 25), 50, 60, 99, True),
        ((0, 0, 0, 0), 0, 0, 0, False),
    ],
)
def test_fallbacks(bases, transitions, transversions, distance, is_saturated):
    found = corrected(np.array([bases], float).T, *np.array([[transitions], [transversions]]))
    assert (found.distance[0], found.is_saturated[0]) == (pytest.approx(distance), is_saturated)


@pytest.mark.parametrize("weighting", [0, 1])
def test_values_that_do_not_exist_are_null_and_warned_of(weighting):
    result = run(SATURATED, weighting=weighting)
    same, far, _ = result["datasets"][0]["pairs"]
    assert (same["dS"], same["dN"], same["omega"], same["saturated"]) == (0, 0, None, False)
    assert far["saturated"] and far["LWL85"]["dS"] is None
    assert "2 of 3 pairs: saturated" in Path("yn.summary.txt").read_text()
    assert not re.search(r"inf|-0\.0000", Path("yn").read_text())


@needs_shared
@pytest.mark.parametrize("case", ["abglobin", "hiv_weighted", "mtCDNApri"])
def test_reference_case(case, tmp_path):
    expected = SHARED / "cases/yn00" / case / "expected"
    place = lay_out_case(expected.parent, tmp_path)
    finished = pycodeml(place, "yn00")
    assert (finished.returncode, finished.stderr) == (0, "")
    for name in ("yn", "rst", "2YN.dN", "2YN.dS", "2YN.t"):
        assert_same(read_output(place / name), read_output(expected / name), True, name)


@pytest.mark.skipif(not PAML, reason="PAML's yn00 is not installed")
@pytest.mark.parametrize(
    "keys", [{"verbose": 1, "commonf3x4": 1}, {"commonkappa": 0, "weighting": 1}], ids=str
)
def test_several_data_sets_against_paml(keys):
    gappy = GENE | {"eel": "---" + GENE["eel"][3:]}
    # Twins give no estimate of kappa, which is when commonkappa matters.
    run(phylip(gappy) + phylip(GENE | {"bee": GENE["ant"]}), ndata=2, **keys)
    ours = {name: Path(name).read_text() for name in ("yn", "rst", "2YN.t")}
    run_paml(PAML, ".")
    for name, text in ours.items():
        assert_same(text, Path(name).read_text(), True, name)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_biopython_reads_the_values_of_the_json(shims):
    long_name = "an_ant_whose_name_is_longer_than_thirty_letters"
    write({long_name if name == "ant" else name: bases for name, bases in GENE.items()})
    program = yn00.Yn00(alignment="gene.phy", working_dir=".", out_file="yn")
    program.set_options(verbose=1, icode=0, weighting=1, commonf3x4=0, ndata=1)
    read = program.run(command=str(shims / "yn00"))
    pairs = read_json(".", "yn")["datasets"][0]["pairs"]
    assert len(pairs) == 10 and long_name in read
    for pair in pairs:
        first, second = pair["sequences"]
        assert len(read[first][second]) == 5
        for method, values in read[first][second].items():
            ours = pair.get(method, pair)
            ours = {"w": ours.get("omega"), "omega": ours["dN"] / ours["dS"]} | ours
            for key, value in values.items():
                allowed = {"S": 0.051, "N": 0.051, "rho": 5.1e-4}.get(key, 5.1e-5)
                if method.startswith("L") and key in ("dS", "dN"):
                    allowed = 1e-3  # Biopython drops the last digit, from PAML's files too
                if value is not None:  # and it takes rho with its bracket
                    assert value == pytest.approx(ours[key.replace(" ", "_")], abs=allowed)


@pytest.mark.parametrize(
    ("alignment", "keys", "phrase"),
    [
        (SEQUENCES, {"weighting": 2}, "between 0 and 1"),
        (SEQUENCES, {"cleandata": 0}, "not a known key"),
        (SEQUENCES, {"pairkappa": 1, "commonkappa": 1}, "the opposite"),
        (SEQUENCES, {"ndata": 2}, "only 1 data set"),
        ({"a": "ATG---", "b": "---ATG"}, {}, "gap, an ambiguous base or a stop in some sequence"),
    ],
)
def test_a_refusal_leaves_no_old_results(alignment, keys, phrase):
    run(SEQUENCES)
    write(alignment, **keys)
    assert phrase in refusal(run_yn00)
    assert sorted(os.listdir()) == ["gene.phy", "yn", "yn00.ctl"] and not Path("yn").read_text()


def test_inputs_are_not_overwritten_and_pairs_are_limited(monkeypatch):
    write(SEQUENCES, outfile="gene.phy")
    assert "is an input" in refusal(run_yn00)
    assert Path("gene.phy").read_text() == phylip(SEQUENCES)
    write(SEQUENCES)
    monkeypatch.setattr(control, "MAX_PAIRS", 9)
    assert "10 pairs" in refusal(run_yn00)


@pytest.mark.parametrize(
    ("name", "keys", "expected"),
    [
        ("yn00.ctl", {}, True),
        ("ks.ctl", {"weighting": 0}, True),
        ("ks.ctl", {}, False),
        ("after_yn00.ctl", {"seqtype": 1}, False),
    ],
)
def test_a_control_file_is_known_by_its_name_or_keys(name, keys, expected):
    write(SEQUENCES, name, **keys)
    assert is_for_yn00(name, Path()) == expected


def test_check_and_run_follow_the_control_file():
    write(SEQUENCES, "ks.ctl", weighting=1)
    os.mkdir("elsewhere")
    assert "paths weighted" in pycodeml("elsewhere", "check", "../ks.ctl").stdout
    assert not Path("yn").exists()
    assert "Yang & Nielsen" in pycodeml("elsewhere", "run", "../ks.ctl").stdout
    assert Path("yn").read_text() and not os.listdir("elsewhere")


def test_long_tables_are_as_printf_writes_them():
    rng = np.random.default_rng(1)
    ties = np.arange(2000) / 200
    spread = rng.normal(size=4000) * 10.0 ** rng.integers(-12, 18, 4000)
    values = np.concatenate([ties, spread, [-0.0, 1e308, -1e308, np.nan]])
    labels, numbers = ["", "100% \u00e9" * 50], np.arange(len(values))
    form = "%s%3d %7.1f|%.2f %.9f\n"
    expected = [form % (labels[i % 2], i, x, x, x) for i, x in enumerate(values)]
    found = "".join(long_table(form, [numbers % 2, numbers, *[values] * 3], labels))
    assert found.splitlines(keepends=True) == expected
