"""Ancestors and standard errors against PAML's: the stored cases, and an installed baseml."""

import re
from pathlib import Path

import numpy as np
import pytest
from nucleotide_study import ROOTED, phylip, simulate, write_nucleotide_study
from paml import BASEML, assert_same, lay_out_case, needs_baseml, read_output, run_paml
from running import pycodeml
from shared import SHARED, needs_shared

from codeml_like.analyses.ancestors import codon_ancestors
from codeml_like.analyses.gene import Objective, make_gene
from codeml_like.analyses.run import run_job
from codeml_like.analyses.standard_errors import codon_errors
from codeml_like.control.reader import Control
from codeml_like.engine.workspace import Workspace
from codeml_like.reports import paml_ancestors

GENES = {"alignment": phylip(simulate(), "G\nG 2 900 600")}
RUNS = {
    "model=7 verbose=2": {},
    "model=4 Mgene=4": GENES,
    "model=4 fix_alpha=0 alpha=0.5 ncatG=3": GENES,
    "model=4 clock=1": {"tree": ROOTED.replace(" #1", "")},
}


def standard_errors(path):
    lines = re.findall(r"SEs for parameters:\n(.*)", read_output(path))
    return [pytest.approx(np.array(line.split(), float), rel=1e-3) for line in lines]


def codon_fits(case, tmp_path, monkeypatch):
    monkeypatch.chdir(lay_out_case(SHARED / "cases/extended" / case, tmp_path))
    control = Path("codeml.ctl")
    control.write_text(re.sub(r".*(getSE|RateAncestor).*", "", control.read_text()))
    job = Control("codeml.ctl").job(1)
    (dataset,) = run_job(job, lambda _: None, None).datasets
    for fit in dataset.fits:
        gene = make_gene(dataset.alignment, fit.setting.tree, job.matrix, Workspace())
        yield dataset, fit, Objective(gene, fit.model)


@needs_shared
@pytest.mark.parametrize("case", ["ancestor", "ancestor_gamma"])
def test_nucleotide_ancestors(case, tmp_path):
    expected = SHARED / "cases/baseml" / case / "expected"
    folder = lay_out_case(expected.parent, tmp_path)
    assert pycodeml(folder, "baseml").returncode == 0
    for name in ("rst", "rst1", "rates")[: 2 + ("gamma" in case)]:
        assert_same(read_output(folder / name), read_output(expected / name), True, name)
    listed = re.findall(r"^node #(\d+) +(.*)", read_output(expected / "rst"), re.MULTILINE)[:3]
    fasta = "".join(f">node{node}\n{bases.replace(' ', '')}\n" for node, bases in listed)
    assert (folder / "mlb.ancestors.fasta").read_text() == fasta


@needs_shared
@pytest.mark.parametrize("case", ["ancestor_m0", "ancestor_m2a"])
def test_codon_ancestors(case, tmp_path, monkeypatch):
    ((dataset, fit, objective),) = codon_fits(case, tmp_path, monkeypatch)
    found = codon_ancestors(objective, fit.values, dataset.alignment)
    for name, text, start in (
        ("rst", "".join(paml_ancestors.codon_ancestors_rst(dataset, fit, found, 0)), "\nAncestral"),
        ("rst1", paml_ancestors.codon_ancestors_rst1(found) + "\n", "\nList"),
    ):
        expected = read_output(SHARED / "cases/extended" / case / "expected" / name)
        assert_same(text, expected[expected.index(start) :], True, name)


@needs_shared
def test_codon_standard_errors(tmp_path, monkeypatch):
    fits = codon_fits("getse", tmp_path, monkeypatch)
    found = [np.sqrt(codon_errors(own, fit.values).covariance.diagonal()) for _, fit, own in fits]
    assert found == standard_errors(SHARED / "cases/extended/getse/expected/mlc")


@needs_baseml
@pytest.mark.parametrize("keys", RUNS)
def test_against_installed_baseml(keys, tmp_path):
    ours, theirs = (
        write_nucleotide_study(tmp_path / name, f"{keys} RateAncestor=1 getSE=1", **RUNS[keys])
        for name in ("ours", "paml")
    )
    run_paml(BASEML, theirs)
    assert pycodeml(ours, "baseml").returncode == 0
    for name in (name for name in ("rst", "rates") if (theirs / name).exists()):
        # Versions of PAML differ in the format of this line.
        texts = (
            re.sub(r".*\n(?=for the seq)", "", (at / name).read_text()) for at in (ours, theirs)
        )
        assert_same(*texts, True, name)
    found = re.findall(r"SEs for parameters:\n(.*)", (ours / "mlb").read_text())
    assert [np.array(line.split(), float) for line in found] == standard_errors(theirs / "mlb")
