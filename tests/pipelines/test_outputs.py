"""Outputs never overwrite an input, and never outlive the run that they belong to."""

import os
import threading
from pathlib import Path

import pytest
from control.study import SEQUENCES, TREE, control_text, phylip, refused, run_study, write_study

from codeml_like.api import run_control
from codeml_like.control.reader import Control
from codeml_like.reports.options import is_stream


@pytest.mark.parametrize(
    "outfile",
    ["gene.phy", "./gene.nwk", "codeml.ctl", "in.codeml", "soft", "hard", "here/gene.phy"],
)
def test_an_outfile_that_names_an_input_is_refused(outfile):
    write_study(outfile=outfile)
    Path("in.codeml").write_text("0.1")
    os.symlink("gene.phy", "soft")
    os.link("gene.nwk", "hard")
    os.symlink(".", "here")
    assert "is an input of this run" in refused(outfile=outfile)
    assert Path("gene.phy").read_text() == phylip(SEQUENCES)
    assert Path("gene.nwk").read_text() == TREE
    assert Path("codeml.ctl").read_text() == control_text(outfile=outfile)
    assert Path("in.codeml").read_text() == "0.1"


@pytest.mark.parametrize("name", ["rst", "mlc.json"])
def test_an_input_with_the_name_of_a_side_file_is_kept(name):
    run_study()
    Path(name).write_text(TREE)
    assert f"{name} is an input of this run" in refused(treefile=name)
    assert (Path(name).read_text(), Path("mlc").read_text()) == (TREE, "")


@pytest.mark.parametrize(
    ("outfile", "phrase"),
    [
        ("rst", "every run writes"),
        (".", "is a folder"),
        ("absent/mlc", "no folder absent"),
        ("x" * 300, "cannot be written"),
        ("loop", "cannot be written"),
        ("taken", "taken.json is a folder"),
    ],
)
def test_impossible_outfiles(outfile, phrase):
    os.symlink("loop", "loop")
    os.mkdir("taken.json")
    assert phrase in refused(outfile=outfile)


@pytest.mark.parametrize(
    "fault",
    [
        {"control": "a title\n" + control_text()},
        {"modle": 2},
        {"verbose": "yes"},
        {"clock": 3},
        {"seqfile": "absent.phy"},
        {"tree": "(ant, bee"},
    ],
    ids=str,
)
def test_a_failed_run_removes_earlier_results(fault):
    run_study()
    refused(**fault)
    assert sorted(os.listdir()) == ["codeml.ctl", "gene.nwk", "gene.phy", "mlc"]
    assert Path("mlc").read_text() == ""


def test_a_linked_outfile_stays_a_link():
    os.symlink("elsewhere", "mlc")
    run_study()
    assert Path("mlc").is_symlink()
    assert "Time used" in Path("elsewhere").read_text()


def test_a_pipe_as_outfile_has_no_files_beside_it():
    os.mkfifo("mlc")
    write_study()
    texts = []
    reader = threading.Thread(target=lambda: texts.append(Path("mlc").read_text()), daemon=True)
    reader.start()
    run_control(Control("codeml.ctl"))
    reader.join(60)
    assert "Time used" in texts[0]
    assert not list(Path().glob("mlc.*"))


def test_a_descriptor_is_a_stream_even_if_it_leads_to_a_file():
    with open("log", "w") as file:
        assert is_stream(Path(f"/dev/fd/{file.fileno()}"))
    assert not is_stream(Path("log"))
