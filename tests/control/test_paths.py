"""Finding the files that a control file names."""

from pathlib import Path

import pytest
from control.study import read_job, write_study

from codeml_like.control.reader import Control


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ("my data/a gene.phy", "my data/a gene.phy"),
        ("my data/a gene.phy   the alignment * a comment", "my data/a gene.phy"),
        ("my data\\a.phy", "my data/a.phy"),
        ("\u201cmy data/a #2.phy\u201d", "my data/a #2.phy"),
        ("a#2.phy", "a#2.phy"),
        ("a.phy*comment", "a.phy"),
        ("~/my data/a.phy", "my data/a.phy"),
    ],
)
def test_input_names(folder, monkeypatch, value, name):
    monkeypatch.setenv("HOME", str(folder))
    Path("my data").mkdir()
    Path(name).write_text("2 3\nx  ATG\ny  ATA\n")
    assert read_job(seqfile=value, runmode=-2).datasets[0].alignment.names == ("x", "y")


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ("mlc main result file", "mlc"),
        ("mlc    see notes.txt", "mlc"),
        ("out.txt or else.txt", "out.txt"),
        ("my results.txt * main.txt", "my results.txt"),
        ("'my results'", "my results"),
        ("J. Doe/mlc", "J. Doe/mlc"),
        ("J. Doe\\gene one.txt", "J. Doe/gene one.txt"),
    ],
)
def test_output_names(value, name):
    Path("J. Doe").mkdir()
    write_study(outfile=value)
    assert Control("codeml.ctl").output.outfile == Path(name)


@pytest.mark.parametrize(
    ("follow_seqfile", "also_here", "base"),
    [(True, False, "study"), (True, True, "."), (False, False, ".")],
)
def test_one_base_serves_inputs_and_outputs(follow_seqfile, also_here, base):
    Path("study").mkdir()
    write_study("study")
    if also_here:
        write_study()
    control = Control("study/codeml.ctl", follow_seqfile)
    assert {path.parent for path in (*control.inputs[1:], *control.output.paths().values())} == {
        Path(base)
    }
