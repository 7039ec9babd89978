"""run, check, init and shims."""

import os
import pty
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from control.study import SEQUENCES, TREE, fasta, write_study
from running import pycodeml

from codeml_like.control.reader import Control


def test_run_follows_the_control_file_and_ends_with_a_summary():
    os.mkdir("study")
    write_study("study", models="M0 branch", foreground="stem(cod)")
    process = pycodeml(".", "run", "study/codeml.ctl")
    assert (process.returncode, process.stderr) == (0, "")
    assert all(
        text in process.stdout for text in ("Foreground #1: cod", "M0 : branch", "study/mlc")
    )
    assert os.listdir() == ["study"]


@pytest.mark.parametrize("arguments", [["run"], []])
def test_only_run_shows_progress_on_a_terminal(arguments):
    write_study(NSsites="0 1")
    screen, terminal = pty.openpty()
    process = pycodeml(
        ".", *arguments, capture_output=False, stdout=subprocess.PIPE, stderr=terminal
    )
    os.set_blocking(screen, False)
    shown = b""
    with suppress(BlockingIOError):
        while True:
            shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert process.returncode == 0
    if arguments:
        assert b"M1a (fit 2 of 2)" in shown and shown.endswith(b"\r\x1b[K")
    else:
        assert shown == b""


def test_check_shows_the_reading_and_writes_nothing():
    write_study(tree=TREE.replace("eel", "(eel, fox)"), models="A_null A", foreground="stem(doe)")
    process = pycodeml(".", "check")
    assert (process.returncode, process.stderr) == (0, "")
    for text in ("5 sequences, 60 codons", "(cod, doe #1)", "A_null", "'fox'"):
        assert text in process.stdout
    assert len(os.listdir()) == 3


@pytest.mark.parametrize(
    "keys", [{"model": 2}, {"outfile": "gene.phy"}, {"format": "fastq"}], ids=str
)
def test_check_fails_where_a_run_would(keys):
    write_study(**keys)
    Path("mlc").write_text("earlier")
    assert pycodeml(".", "check").returncode == 1
    assert Path("mlc").read_text() == "earlier"


def test_init_writes_a_working_file_once():
    assert pycodeml(".", "init").returncode == 0
    Path("alignment.fasta").write_text(fasta(SEQUENCES))
    Path("tree.nwk").write_text(TREE)
    job = Control("codeml.ctl").job()
    assert len(job.models) > 1 and not job.warnings
    Path("codeml.ctl").write_text("edited")
    assert "exists already" in pycodeml(".", "init").stderr
    assert Path("codeml.ctl").read_text() == "edited"


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "--threads", "0"],
        ["a", "b"],
        ["shims"],
        ["run", "\x1b[2J"],
        ["init", "no/x"],
        ["yn00"],
    ],
    ids=repr,
)
def test_a_mistaken_command_gets_one_line(arguments):
    process = pycodeml(".", *arguments)
    assert process.returncode == 1
    assert process.stderr.startswith("pycodeml: error: ") and process.stderr[:-1].isprintable()


@pytest.mark.parametrize(("threshold", "status"), [(None, 0), ("0", 0), ("0.1", 1), ("nan", 1)])
def test_the_threshold_of_embeddable_is_not_positive(threshold, status):
    Path("p.txt").write_text("0.9 0.1\n0.2 0.8\n")
    process = pycodeml(".", "embeddable", "p.txt", *(["--threshold", threshold] * bool(threshold)))
    assert process.returncode == status
    assert process.stderr.startswith("pycodeml: error: argument --threshold") == bool(status)


def launch(*command, path):
    environment = os.environ | {"PATH": os.pathsep.join(map(str, path))}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def test_the_codeml_launcher_ignores_scripts_in_the_working_directory(shims):
    write_study()
    os.rename("codeml.ctl", "run")
    Path("argparse.py").write_text("raise SystemExit(9)")
    process = launch("codeml", "run", path=[shims])
    assert (process.returncode, process.stderr) == (0, "")
    assert "written by pycodeml" in process.stdout


def test_shims_replace_only_their_own():
    assert [pycodeml(".", "shims", "bin").returncode for _ in range(2)] == [0, 0]
    assert sorted(os.listdir("bin")) == ["baseml", "codeml", "yn00"]
    Path("yn00").write_text("PAML's")
    assert "another program" in pycodeml(".", "shims", ".").stderr
    assert sorted(os.listdir()) == ["bin", "yn00"]
