"""One job of a batch: what it reads, whether that has changed, and running it."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..api import read_control, run_control
from ..control.opening import Changes
from ..control.paths import NamedFile
from ..data.errors import InputError, writing
from ..data.limits import MAX_FILE_BYTES
from .folder import Record, clear_job, is_finished, job_folder, sole_use, write_record
lazy from ..control.reader import Control
lazy from ..control.yn00 import Yn00Control


class BatchJob(NamedTuple):
    name: str
    control: str  # as the user wrote it
    alignment: str | None  # in place of the control file's
    # Both absolute, since a cluster's workers have working directories of their own.
    working: Path
    out: Path
    threads: int
    seed: int | None

    @property
    def folder(self) -> Path:
        return self.out / job_folder(self.name)

    def open(self) -> Control | Yn00Control:
        alignment = self.alignment
        changes = Changes(
            seqfile=None if alignment is None else NamedFile(alignment, self.working / alignment),
            folder=self.folder,
            prefers_own_folder=True,
            working=self.working,
            has_species_tree=alignment is not None,
        )
        return read_control(self.control, changes=changes)


def file_digest(path: Path) -> str:
    """Empty for what cannot be read, which the job itself will report."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            return ""
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError, ValueError:
        return ""


def fingerprint(
    control: Control | Yn00Control, seed: int | None, digest: Callable[[Path], str] = file_digest
) -> str:
    """By content, so that files may be copied or moved."""
    digests = filter(None, map(digest, control.inputs))
    return hashlib.sha256(" ".join((str(seed), *digests)).encode()).hexdigest()


def run_batch_job(job: BatchJob) -> None:
    try:
        with sole_use(job.folder), np.errstate(all="ignore"):
            _run(job)
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"this is a fault in pycodeml, not in your files ({error!r}). Please report it, with "
            "what pycodeml run prints for this gene."
        ) from None


def _run(job: BatchJob) -> None:
    folder = job.folder
    try:
        control = job.open()
    except InputError:
        clear_job(folder)
        raise
    # Taken first: an input that changes during the run must not count as done.
    inputs = fingerprint(control, job.seed)
    # A cluster repeats a job whose worker died before it could report.
    if is_finished(folder, inputs):
        return
    clear_job(folder)
    run = run_control(control, threads=job.threads, seed=job.seed)
    paths = control.output.paths()
    names = [*(path.name for path in paths.values()), *run.more_files]
    with writing(folder):
        sizes = {name: os.path.getsize(folder / name) for name in names}
    write_record(folder, Record(inputs, paths[".json"].name if ".json" in paths else None, sizes))
