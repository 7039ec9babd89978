"""Killed workers and parents, locally and on a Dask cluster.

One alignment is a named pipe, which holds its worker in the middle of a job until the test acts.
"""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from batch.scanning import TEMPLATE, contents, lay_out, scan, stamps, table
from running import COMMAND, pycodeml

from codeml_like.batch.jobs import BatchJob, run_batch_job
from codeml_like.data.errors import InputError
from codeml_like.runner.executors import Workers, outcomes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds workers through /proc")
BATCH = ("batch", "scan.ctl", "--alignments", "genes", "--out", "out")
N_GENES = 8


def until(condition):
    deadline = time.monotonic() + 200
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return found


def readers_of(path):
    found = []
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        with suppress(OSError):
            if os.readlink(link).startswith(str(path)) and int(link.parts[2]) != os.getpid():
                found.append(int(link.parts[2]))
    return found


@contextmanager
def started(folder, *arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(arguments, cwd=folder, start_new_session=True, **quiet)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def held_batch(folder, *options):
    """The batch's process and that of the worker held on g0, whose real file is back in place."""

    def opened():
        with suppress(OSError):
            return os.open(path, os.O_WRONLY | os.O_NONBLOCK)

    path = folder / "genes/g0.fa"
    path.rename(folder / "g0.fa")
    os.mkfifo(path)
    with started(folder, *COMMAND, *BATCH, *options) as parent:
        pipe = until(opened)
        try:
            (worker,) = until(lambda: readers_of(path))
            (folder / "g0.fa").replace(path)
            yield parent, worker
        finally:
            os.close(pipe)


@pytest.fixture
def uninterrupted(tmp_path):
    lay_out(tmp_path, N_GENES)
    assert pycodeml(tmp_path, *BATCH[:-1], "whole", "--workers", "1").returncode == 0
    return contents(tmp_path / "whole")


def finish(folder, *options):
    """Repeats the command, which must leave finished jobs alone."""
    before = stamps(folder / "out")
    done = pycodeml(folder, *BATCH, *options)
    assert (done.returncode, done.stderr) == (0, "")
    assert before.items() <= stamps(folder / "out").items()
    return contents(folder / "out")


def test_a_killed_worker_fails_only_its_own_job(tmp_path, uninterrupted):
    with held_batch(tmp_path, "--workers", "2") as (parent, worker):
        os.kill(worker, signal.SIGKILL)
        assert parent.wait() == 3
    (failed,) = (row for row in table(tmp_path / "out/summary.tsv") if row["status"] != "ok")
    assert failed["job"] == "g0" and "died" in failed["message"]
    assert finish(tmp_path) == uninterrupted


def test_a_killed_parent_takes_its_workers_along_and_loses_nothing(tmp_path, uninterrupted):
    for n_finished in (1, 3):
        with started(tmp_path, *COMMAND, *BATCH, "--workers", "2"):
            until(lambda: len(stamps(tmp_path / "out")) >= n_finished)  # noqa: B023
    (tmp_path / "out/g0/.finished.json").unlink(missing_ok=True)
    with held_batch(tmp_path, "--workers", "2") as (parent, _):
        parent.kill()
        parent.wait()
        until(lambda: not readers_of(tmp_path / "genes/g0.fa"))
    assert not (tmp_path / "out/summary.tsv").exists()
    assert finish(tmp_path) == uninterrupted


def test_a_job_that_is_sent_twice_runs_once(tmp_path):
    lay_out(tmp_path, 1)
    job = BatchJob("g0", "scan.ctl", "genes/g0.fa", tmp_path, tmp_path / "out", 1, None)
    with ThreadPoolExecutor() as pool:
        both = [pool.submit(run_batch_job, job) for _ in range(2)]
        wait(both, return_when=FIRST_COMPLETED)
        first = stamps(tmp_path / "out")
        assert [future.exception() for future in both] == [None, None]
    run_batch_job(job)
    assert stamps(tmp_path / "out") == first != {}


def test_workers_live_long_and_are_replaced_when_they_die():
    script = "(__import__('os').kill(__import__('os').getpid(), 9))"
    pid = "__import__('os').getpid()"
    items = [pid, "bytearray(2**60)", pid, script, pid]
    first, full, second, killed, third = (o for _, o in outcomes(eval, items, Workers(), True))
    assert os.getpid() != first.value == second.value != third.value
    assert "memory" in full.failure and full.is_lost and killed.is_lost and not third.failure


def test_on_a_dask_cluster(tmp_path, uninterrupted):
    pytest.importorskip("distributed")
    elsewhere, dask = tmp_path / "cluster", (sys.executable, "-m", "dask")
    elsewhere.mkdir()
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    local += ("--scheduler-file", "scheduler.json")

    def address():
        with suppress(OSError, ValueError):
            return json.loads((elsewhere / "scheduler.json").read_text())["address"]

    with (
        started(elsewhere, *dask, "scheduler", "--port", "0", *local) as scheduler,
        started(elsewhere, *dask, "worker", "--nworkers", "2", "--nthreads", "1", *local),
    ):
        option = ("--scheduler", until(address))
        with held_batch(tmp_path, *option) as (parent, worker):
            os.kill(worker, signal.SIGKILL)
            assert parent.wait() == 0
        assert contents(tmp_path / "out") == uninterrupted

        (tmp_path / "out").rename(tmp_path / "first")
        with held_batch(tmp_path, *option) as (parent, worker):
            parent.kill()
            os.kill(worker, signal.SIGKILL)
        assert not (tmp_path / "out/summary.tsv").exists()
        assert finish(tmp_path, *option) == uninterrupted

        more = "seqfile = genes/g0.fa\nanalysis = parametric-bootstrap\nreplicates = 6\n"
        (tmp_path / "one.ctl").write_text(TEMPLATE + more)
        results = []
        for options in (("--threads", "1"), option):
            assert pycodeml(tmp_path, "run", "one.ctl", *options).stderr == ""
            results.append((tmp_path / "mlc.json").read_text())
            (tmp_path / "mlc.replicates").unlink()
        assert results[0] == results[1]

        (tmp_path / "out/g0/mlc").unlink()
        with held_batch(tmp_path, *option) as (parent, _):
            scheduler.terminate()
            assert parent.wait(timeout=200) == 1


def test_an_absent_scheduler_is_a_clear_error(tmp_path):
    pytest.importorskip("distributed")
    lay_out(tmp_path, 1)
    with pytest.raises(InputError, match="no Dask scheduler answers at nonsense://"):
        scan(tmp_path, workers=Workers(scheduler="nonsense://"))
