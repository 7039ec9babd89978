"""What other programs read from the JSON file."""

import json
from pathlib import Path

import pytest
from control.study import SEQUENCES, fasta, fits, run_study
from report.reporting import report_of, run

from codeml_like.reports.batch_rows import job_rows
from codeml_like.reports.stored import read_result

HKY = {"seqtype": 0, "CodonFreq": None, "models": "HKY"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("names", ["3 1 4 2 5", "'ant bee' iso#1 \"doe\" 5'UTR", "a a#1 a$1 b c"])
def test_newick_can_be_read_back(names):
    alignment = fasta(dict(zip(names.split(), SEQUENCES.values(), strict=True)))
    tips = ["'" + name.replace("'", "''") + "'" for name in names.split()]
    tree = "(({}, {}), ({}, {}), {});".format(*tips)
    (first,) = fits(run_study(alignment=alignment, tree=tree, **HKY))
    assert "'1'" not in (main := Path("mlc").read_text()) and "#1'" not in main
    (second,) = fits(run_study(alignment=alignment, tree=first["newick"], **HKY))
    assert second["branches"] == first["branches"] and not any(second["branch_labels"])
    assert all(tip in first["newick"] for tip in tips if "#" in tip)


@pytest.mark.parametrize("name", ["n_sites", "codons"], ids=["now", "stored earlier"])
def test_yn00_gives_the_length(tmp_path, name):
    Path("gene.fasta").write_text(fasta(SEQUENCES))
    result = read_result(run(tmp_path, "seqfile = gene.fasta\nweighting = 0", None))
    dataset = result["datasets"][0]
    dataset[name] = dataset.pop("n_sites")
    assert job_rows("gene", None, result).summary[0]["n_sites"] == 60
    Path("mlc.json").write_text(json.dumps(result))
    assert "5 sequences, 60 codons" in report_of("mlc").text
