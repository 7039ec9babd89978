"""What other programs read from the JSON file."""

from pathlib import Path

import pytest
from control.study import SEQUENCES, fasta, fits, run_study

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
