"""`pycodeml batch`: run the jobs that are not finished, and write the tables."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..control.reader import Control
from ..data.errors import InputError
from ..data.messages import counted, listed_names
from ..runner.executors import Workers, outcomes
from ..runner.progress import Bar
from .finding import check_apart, find_files, is_alignment, is_control, job_names
from .folder import Shard, claimed, clear_tables, is_finished, read_shards, write_shard
from .jobs import BatchJob, file_digest, fingerprint, run_batch_job
from .summary import Finished, summarise

_SHARED_INPUTS = 64  # files whose digests are remembered, such as a template and its tree


class Request(NamedTuple):
    controls: Sequence[str]
    alignments: Sequence[str]
    out: Path
    workers: Workers = Workers()
    threads: int = 1  # of each job
    seed: int | None = None
    shard: tuple[int, int] = (1, 1)


def run_batch(request: Request, progress: Callable[[str], None] = lambda _: None) -> Finished:
    progress("finding the jobs")
    out, (number, count) = request.out, request.shard
    every_job = _jobs(request)
    shared = _shared_fingerprint(every_job)
    jobs = every_job[number - 1 :: count]
    left_out = _earlier_jobs(out, number, count) - {job.name for job in every_job}
    with claimed(out, number, count):
        digest = lru_cache(_SHARED_INPUTS)(file_digest)
        sizes = {job: size for job in jobs if (size := _size_to_do(job, digest))}
        if sizes:
            clear_tables(out)
        failures: dict[str, str] = {}
        bar = Bar(progress, "jobs", len(jobs) - len(sizes), len(jobs), sum(sizes.values()))
        # The largest come first, so that no worker is left alone with one at the end.
        pending = sorted(sizes, key=sizes.__getitem__, reverse=True)
        workers = request.workers if pending else Workers()
        with closing(outcomes(run_batch_job, pending, workers, isolated=True)) as finishing:
            for job, outcome in finishing:
                if outcome.failure:
                    failures[job.name] = outcome.failure
                bar.advance(sizes[job], f", {len(failures)} failed" * bool(failures))
        write_shard(out, Shard(shared, number, count, [job.name for job in jobs], failures))
        progress("writing the tables")
        shards = [own for own in read_shards(out) if (own.batch, own.n_shards) == (shared, count)]
        finished = summarise(out, shards)
    done = f"Ran {counted(len(sizes), 'job')}; {len(jobs) - len(sizes)} had finished before.\n"
    lines = [done, *finished.lines]
    if sizes and left_out:
        lines.append(
            "Warning: some jobs of an earlier call are not in this one, and their folders stay: "
            f"{listed_names(sorted(left_out))}. Adding or removing a file can rename "
            "jobs, which then run anew.\n"
        )
    return Finished(lines, len(failures))


def _earlier_jobs(out: Path, number: int, count: int) -> set[str]:
    """Those of the last call for this shard. A damaged record may yet be replaced."""
    with suppress(InputError):
        for shard in read_shards(out):
            if (shard.number, shard.n_shards) == (number, count):
                return set(shard.jobs)
    return set()


def _jobs(request: Request) -> list[BatchJob]:
    """In the order of their names."""
    places = (Path.cwd(), request.out.absolute())

    def job(name: str, control: str, alignment: str | None) -> BatchJob:
        return BatchJob(name, control, alignment, *places, request.threads, request.seed)

    controls = find_files(request.controls, is_control)
    if not request.alignments:
        return sorted(
            job(*named, None) for named in zip(job_names(controls), controls, strict=True)
        )
    if len(controls) > 1:
        raise InputError(
            f"--alignments takes one control file as its template, not {len(controls)}. To fit "
            "several models, list them in it, as in: models = M1a M2a A_null A"
        )
    template = job("", controls[0], os.devnull).open()
    if isinstance(template, Control):
        template.check_without_alignment()
    searched: list[str] = []
    alignments = find_files(request.alignments, is_alignment, template.inputs, searched.append)
    names = job_names(alignments)
    check_apart(searched, request.out, names)
    named = zip(names, alignments, strict=True)
    return sorted(job(name, controls[0], alignment) for name, alignment in named)


def _shared_fingerprint(jobs: Sequence[BatchJob]) -> str:
    """What tells the shards of one batch from those of another."""
    first = jobs[0]
    settings = str(first.seed)
    if first.alignment is not None:
        settings = fingerprint(first._replace(alignment=os.devnull).open(), first.seed)
    return sha256(ascii([settings, *(job.name for job in jobs)]).encode()).hexdigest()


def _size_to_do(job: BatchJob, digest: Callable[[Path], str]) -> int:
    """The bytes of its inputs, or 0 if it is finished."""
    try:
        control = job.open()
    except InputError:
        return 1
    if is_finished(job.folder, fingerprint(control, job.seed, digest)):
        return 0
    return 1 + sum(os.path.getsize(path) for path in control.inputs if os.path.isfile(path))
