"""The tables of a batch, from its jobs' stored results."""

import pickle
import tempfile
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ..analyses.ratio_tests import benjamini_hochberg
from ..analyses.results import LEVEL
from ..data.errors import InputError, writing
from ..data.messages import MOST_LISTED, counted, printable
from ..reports.batch_rows import JobRows, Row, failed_rows, job_rows
from ..reports.batch_tables import SITES, SUMMARY, write_tables
from ..reports.stored import read_result
from .folder import Shard, job_folder, read_record

Contrast = tuple[str, str]


class Finished(NamedTuple):
    lines: list[str]  # for a person
    n_failed: int


def summarise(out: Path, shards: Sequence[Shard]) -> Finished:
    """q-values need every gene, so they are left out until all shards are there."""
    jobs = sorted(job for shard in shards for job in shard.jobs)
    failures = {job: cause for shard in shards for job, cause in shard.failures.items()}
    is_whole = len(shards) == shards[0].n_shards
    p_values: dict[Contrast, array] = defaultdict(lambda: array("d"))
    troubles: Counter[str] = Counter()
    # The rows wait on disk for their q-values, so that memory does not grow with the genes.
    with writing(out), tempfile.TemporaryFile(dir=out) as spool:
        for job in jobs:
            rows = _rows(out, job, failures)
            pickle.dump(rows, spool)
            for row in _tests(rows):
                p_values[row["null"], row["alternative"]].append(row["p_value"])
            troubles["gave warnings"] += bool(rows.summary[0].get("warnings"))
            is_unconverged = any(row.get("converged") is False for row in rows.summary)
            troubles["had a fit that did not converge"] += is_unconverged
        q_values = {k: benjamini_hochberg(np.array(p)) for k, p in p_values.items() if is_whole}
        write_tables(out, lambda: _with_q_values(spool, len(jobs), q_values), len(jobs), is_whole)

    lines = [
        f"{null} : {alternative}: {(q < LEVEL).sum()} of {counted(len(q), 'test')} with q below "
        f"{LEVEL}."
        for (null, alternative), q in sorted(q_values.items())
    ]
    lines += [f"{counted(count, 'job')} {what}." for what, count in troubles.items() if count]
    if failures:
        lines.append(f"{len(failures)} of {counted(len(jobs), 'job')} failed:")
        lines += [f"  {job}: {failures[job]}" for job in sorted(failures)[:MOST_LISTED]]
        lines += [f"  and the others that {SUMMARY} lists"] * (len(failures) > MOST_LISTED)
    lines.append(f"Wrote {out / SUMMARY} and {out / SITES}")
    if not is_whole:
        lines.append(
            f"They hold {len(shards)} of {shards[0].n_shards} shards, and so no q-values. "
            "Join the shards with pycodeml merge."
        )
    return Finished([f"{printable(line)}\n" for line in lines], len(failures))


def _rows(out: Path, job: str, failures: dict[str, str]) -> JobRows:
    """Adds to `failures` a job whose results have been damaged since it ran."""
    if job not in failures:
        record = read_record(out / job_folder(job))
        try:
            if record is None:
                raise InputError("its results are missing or incomplete. Repeat the batch.")
            if record.result is None:
                return job_rows(job, None, None)
            path = f"{job_folder(job)}/{record.result}"
            return job_rows(job, path, read_result(out / path))
        except InputError as error:
            failures[job] = str(error)
    return failed_rows(job, failures[job])


def _tests(rows: JobRows) -> list[Row]:
    return [row for row in rows.summary if row.get("p_value") is not None]


def _with_q_values(
    spool: IO[bytes], n_jobs: int, q_values: dict[Contrast, np.ndarray]
) -> Iterator[JobRows]:
    spool.seek(0)
    remaining = {contrast: iter(q) for contrast, q in q_values.items()}
    for _ in range(n_jobs):
        rows = pickle.load(spool)
        for row in _tests(rows) if remaining else ():
            row["q_value"] = float(next(remaining[row["null"], row["alternative"]]))
        yield rows
