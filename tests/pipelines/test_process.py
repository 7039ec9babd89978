"""The rules by which pipelines call codeml and tell success from failure."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from control.study import SEQUENCES, TREE, phylip, write_study
from running import COMMAND, pycodeml, read_json


def is_finished(outfile="mlc"):
    return Path(outfile).read_text().splitlines()[-1].startswith("Time used")


def with_patch(patch, *arguments):
    """The drop-in form, with `run_job` replaced by a function `patched`."""
    code = (
        "import os, sys, warnings\nfrom codeml_like import cli\n"
        "from codeml_like.analyses import run\nrun_job = run.run_job\n"
        f"def patched(job, *_):\n    {patch}\n    return run_job(job)\n"
        "run.run_job = patched\nsys.exit(cli.main())"
    )
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_any_control_file_works_from_the_working_directory():
    write_study(outfile="out/result")
    os.mkdir("out")
    os.rename("codeml.ctl", "out/family.ctrl")
    process = pycodeml(".", "out/family.ctrl", "--stdout-no-buf")
    assert (process.returncode, process.stderr) == (0, "")
    assert is_finished("out/result")
    assert {"rst", "rst1", "rub", "lnf", "2NG.dN", "2NG.dS", "2NG.t"} <= set(os.listdir())


@pytest.mark.parametrize("redirection", ["1</dev/null 2</dev/null", "<&- >&- 2>&-", ">/dev/full"])
@pytest.mark.parametrize(("keys", "status"), [({}, 0), ({"clock": 3}, 1)])
def test_unwritable_streams(redirection, keys, status):
    if "full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("this system has no /dev/full")
    write_study(**keys)
    assert subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND]).returncode == status
    assert is_finished() if status == 0 else Path("mlc").read_text() == ""


def test_a_reader_that_has_left():
    write_study()
    reading, writing = os.pipe()
    os.close(reading)
    process = pycodeml(".", capture_output=False, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (process.returncode, process.stderr) == (0, "")


def test_warnings_do_not_look_like_failure():
    stop = {"cod": "TAA" + SEQUENCES["cod"][3:]}
    tree = TREE.replace("eel", "(eel, Terror_bird)")
    write_study(alignment=phylip(SEQUENCES | stop), tree=tree)
    process = with_patch("warnings.warn('overflow', RuntimeWarning)")
    assert (process.returncode, process.stderr) == (0, "")
    assert process.stdout.count("warning: ") == 2
    assert "error" not in process.stdout.lower()


@pytest.mark.parametrize("control", ["codeml.ctl", "absent.ctl"])
def test_standard_input_is_left_unread(control):
    write_study(alignment=phylip({name: bases + "TGA" for name, bases in SEQUENCES.items()}))
    Path("answers").write_text("codeml.ctl\n")
    with open("answers") as answers:
        process = pycodeml(".", control, stdin=answers)
        assert os.lseek(answers.fileno(), 0, os.SEEK_CUR) == 0
    assert process.returncode == (control == "absent.ctl")


def test_failure_is_told_on_both_streams_and_leaves_an_empty_outfile():
    write_study(alignment=phylip(SEQUENCES).replace("A", "J", 1))
    process = pycodeml(".")
    assert process.returncode == 1
    assert process.stdout == process.stderr
    assert process.stderr.startswith("pycodeml: error: gene.phy")
    assert Path("mlc").read_text() == ""


@pytest.mark.parametrize(
    ("patch", "status"),
    [
        ("os.kill(os.getpid(), 9)", -signal.SIGKILL),
        ("raise KeyboardInterrupt", 130),
        ("raise MemoryError", 1),
        ("1 / 0", 1),
    ],
)
def test_a_run_cut_short_leaves_no_results(patch, status):
    write_study()
    for name in ("mlc", "mlc.json", "rst"):
        Path(name).write_text("from an earlier run")
    process = with_patch(patch)
    assert process.returncode == status
    assert ("error:" in process.stdout) == (status > 0)
    assert ("Traceback" in process.stderr) == (patch == "1 / 0")
    assert sorted(os.listdir()) == ["codeml.ctl", "gene.nwk", "gene.phy", "mlc"]
    assert Path("mlc").read_text() == ""


def test_a_run_killed_while_writing_leaves_no_results():
    write_study()
    process = with_patch(
        "from codeml_like.reports import sites_table as table; "
        "table.sites_table = lambda _: (os.kill(os.getpid(), 9) for _ in 'x')"
    )
    assert process.returncode == -signal.SIGKILL
    assert [name for name in os.listdir() if name.startswith(("mlc", "rst", "lnf"))] == ["mlc"]
    assert Path("mlc").read_text() == ""


def test_a_full_disk_leaves_no_results():
    write_study()
    process = with_patch("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))")
    assert process.returncode == 1
    assert process.stderr.startswith("pycodeml: error: mlc: cannot be written")
    assert sorted(os.listdir()) == ["codeml.ctl", "gene.nwk", "gene.phy", "mlc"]
    assert Path("mlc").read_text() == ""


@pytest.mark.parametrize(
    ("keys", "arguments", "expected"),
    [
        ({}, [], "1 1"),
        ({"threads": 3, "seed": 7}, [], "3 7"),
        ({"threads": 3}, ["--threads", "2", "--seed", "0"], "2 0"),
    ],
)
def test_one_thread_unless_told_otherwise(keys, arguments, expected):
    write_study(**keys)
    process = with_patch("print(job.threads, job.seed, flush=True)", *arguments)
    assert process.stdout.splitlines()[0] == expected


def test_runs_may_share_a_folder():
    for number in range(4):
        write_study(outfile=f"out{number}", fix_omega=1, omega=number + 1)
        os.rename("codeml.ctl", f"{number}.ctl")
    processes = [subprocess.Popen([*COMMAND, f"{number}.ctl"]) for number in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    for number in range(4):
        assert is_finished(f"out{number}")
        (fit,) = read_json(".", f"out{number}")["datasets"][0]["fits"]
        assert fit["parameters"]["omega"] == number + 1
    assert Path("rst1").read_text().count("\n") == 1
    assert not list(Path().glob(".*"))
