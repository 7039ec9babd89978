"""Frequency parameters, aaDist and the errors of dN and dS, against PAML."""

import re

import genes
import numpy as np
import pytest
from paml import (
    assert_same,
    comparable,
    lay_out_case,
    log_likelihoods,
    needs_codeml,
    read_output,
    run_codeml,
)
from running import pycodeml, read_json
from shared import SHARED, needs_shared

CASES = (
    "codonfreq6_fmutsel0 codonfreq7_fmutsel estfreq_f3x4 estfreq_fmutsel0 "
    "aadist1_grantham aadist7_classes aadist_minus2_miyata"
)
NEWICK = "((s1:0.2,s2:0.3)#1:0.2,s3:0.4,s4:0.3);"


def without_faults(text, case):
    """codeml prints b as omega, and with classes takes its dN and dS from other parameters."""
    if case == "aadist7_classes":
        text = re.sub(r"(?m)^( +\d+\.\.\d+( +\d+\.\d+){3})( +\d+\.\d+){5}$", r"\1", text)
        return re.sub(r"(?m)^tree length for d.*|(\t\d+\.\d{4}){2}$", "", text)
    return re.sub(r"(?m)^omega \(dN/dS\).*", "", text) if case.startswith("aadist") else text


@needs_shared
@pytest.mark.parametrize("case", CASES.split())
def test_case(case, tmp_path):
    expected = SHARED / "cases/extended" / case / "expected"
    folder = lay_out_case(expected.parent, tmp_path)
    finished = pycodeml(folder)
    assert (finished.returncode, finished.stderr) == (0, "")
    (ours,), (theirs,) = (log_likelihoods(read_output(at / "mlc")) for at in (folder, expected))
    assert -1e-5 < ours - theirs < 1e-4
    assert read_json(folder)["datasets"][0]["fits"][0]["converged"]
    for name in sorted({path.name for path in expected.iterdir()} - {"stdout.txt"}):
        texts = (without_faults(read_output(at / name), case) for at in (folder, expected))
        (found,), (stored,) = map(comparable, texts)
        assert_same(found, stored, True, name)


def write_job(folder, keys):
    random = np.random.default_rng(0)
    fasta = genes.simulate(random, NEWICK, 150)
    # A gap and an ambiguous base bring in codeml's way of counting frequencies.
    (folder / "codons.fasta").write_text(re.sub(r"(?m)^[ACGT]{4}", "---R", fasta, count=1))
    (folder / "tree.nwk").write_text("4 1\n((s1,s2) #1,s3,s4);\n")
    (folder / "grantham.dat").write_text(" ".join(map(str, random.integers(5, 200, 190))))
    (folder / "OmegaAA.dat").write_text("2\n1: RK DE IV IL ST AS\n0: all others\n")
    keys = {"model": 0, "CodonFreq": 2, "kappa": 2, "omega": 0.4, "cleandata": 0} | keys
    lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
    files = "seqfile = codons.fasta\ntreefile = tree.nwk\noutfile = mlc\nseqtype = 1\n"
    (folder / "codeml.ctl").write_text(files + lines)


@needs_codeml
@pytest.mark.parametrize(
    ("keys", "n_values"),
    [
        ({"CodonFreq": 5, "estFreq": 1}, 10),
        ({"CodonFreq": 6, "NSsites": 1}, 5),
        ({"CodonFreq": 7, "estFreq": 1}, 64),
        ({"CodonFreq": 7, "aaDist": -1}, 5),
        ({"aaDist": 7, "model": 2}, 4),
        ({"getSE": 2}, 1),
    ],
    ids=str,
)
def test_frozen_values(keys, n_values, tmp_path):
    write_job(tmp_path, keys)
    own = np.random.default_rng(1).uniform(0.2, 0.9, n_values).round(4)
    (tmp_path / "in.codeml").write_text("-1 0.2 0.2 0.3 0.4 0.3 2.5 " + " ".join(map(str, own)))
    run_codeml(tmp_path)
    theirs = read_output(tmp_path / "mlc")
    assert pycodeml(tmp_path).returncode == 0
    ours = read_output(tmp_path / "mlc")
    assert log_likelihoods(ours) == pytest.approx(log_likelihoods(theirs), abs=1e-5)
    if "getSE" in keys:
        found, stored = (re.findall(r".*\(method 2\)", text) for text in (ours, theirs))
        assert len(stored) == 5
        assert_same("\n".join(found), "\n".join(stored), True, "mlc")


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"CodonFreq": "FMutSel", "runmode": -2}, "CodonFreq = FMutSel: frequency parameters"),
        ({"aaDist": 1, "NSsites": 2}, "aaDist = 1: omega cannot depend on the amino acids"),
        ({"aaDist": 1, "model": 2}, "under branch"),
        ({"aaDist": -1, "fix_omega": 1}, "no one omega to fix"),
    ],
)
def test_refusals(keys, problem, tmp_path):
    write_job(tmp_path, keys)
    finished = pycodeml(tmp_path)
    assert finished.returncode and problem in finished.stderr
