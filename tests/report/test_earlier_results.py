"""An earlier run's files do not pass for those of a later run with the same outfile."""

from pathlib import Path

import pytest
from control.study import SEQUENCES, fasta, run_study, write_study

from codeml_like.api import read_control, run_control

HKY = {"seqtype": 0, "CodonFreq": None, "models": "HKY"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def beside():
    return sorted(path.name.removeprefix("mlc.") for path in Path().glob("mlc.*"))


def test_results_of_another_kind_of_run_are_removed():
    run_study(RateAncestor=1)
    Path("mlc.replicates").write_text("kept")
    assert beside() == ["ancestors.fasta", "json", "replicates", "sites.tsv", "summary.txt"]
    run_study(**HKY)
    assert beside() == ["json", "replicates", "summary.txt"]
    write_study(bootstrap=1)
    run_control(read_control("codeml.ctl"))
    assert beside() == ["replicates"]


def test_an_input_and_a_users_own_file_are_kept():
    ancestors = fasta({f"node{k}": bases for k, bases in enumerate(SEQUENCES.values(), 1)})
    texts = {"mlc.ancestors.fasta": ancestors, "mlc.sites.tsv": "site\tnote\n"}
    for name, text in texts.items():
        Path(name).write_text(text)
    run_study(**HKY, seqfile="mlc.ancestors.fasta", tree="((1, 2), (3, 4), 5);")
    assert {name: Path(name).read_text() for name in texts} == texts


def test_a_link_stays_and_its_target_is_emptied():
    Path("mlc.sites.tsv").symlink_to("elsewhere")
    run_study()
    run_study(**HKY)
    assert Path("mlc.sites.tsv").is_symlink() and Path("elsewhere").read_text() == ""
