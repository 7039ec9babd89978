"""`pycodeml merge`: the shards of a batch as one batch."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from ..data.errors import InputError, writing
from ..data.messages import listed
from ..runner.progress import Bar
from .folder import (
    Shard,
    claimed,
    clear_job,
    clear_tables,
    job_folder,
    read_record,
    read_shards,
    write_record,
    write_shard,
)
from .summary import Finished, summarise


def merge_batches(
    folders: Sequence[str], out: Path, progress: Callable[[str], None] = lambda _: None
) -> Finished:
    """`out` may be one of the folders. The others are left as they are."""
    shards = _all_shards([Path(folder) for folder in folders])
    sources = {job: folder for folder, shard in shards for job in shard.jobs}
    failures = {job: cause for _, shard in shards for job, cause in shard.failures.items()}
    whole = Shard(shards[0][1].batch, 1, 1, sorted(sources), failures)
    with claimed(out):
        clear_tables(out)
        bar = Bar(progress, "copying", 0, len(sources), len(sources))
        for job, folder in sources.items():
            _copy_job(folder / job_folder(job), out / job_folder(job))
            bar.advance()
        write_shard(out, whole)
        progress("writing the tables")
        return summarise(out, [whole])


def _all_shards(folders: Sequence[Path]) -> list[tuple[Path, Shard]]:
    """Every shard of the one batch that the folders hold."""
    batches: dict[tuple[str, int], dict[int, tuple[Path, Shard]]] = {}
    for folder in folders:
        if not (own := read_shards(folder)):
            raise InputError(
                f"{folder} holds no finished shard. Run pycodeml batch for it to its end."
            )
        # A whole batch beside shards is an earlier merge.
        for shard in [shard for shard in own if shard.n_shards > 1] or own:
            batches.setdefault((shard.batch, shard.n_shards), {})[shard.number] = folder, shard
    if len(batches) > 1:
        examples = [next(iter(batch.values())) for batch in batches.values()]
        names = [f"{shard.number}/{shard.n_shards} in {folder}" for folder, shard in examples]
        raise InputError(
            f"these shards are of different batches: {listed(names)}. All need the same jobs, "
            "template, tree, seed and number of shards."
        )
    (((_, count), found),) = batches.items()
    if missing := [f"{n}/{count}" for n in range(1, count + 1) if n not in found]:
        raise InputError(
            f"these shards are missing or unfinished: {listed(missing)}. Run them, and name every "
            "shard's folder."
        )
    return list(found.values())


def _copy_job(source: Path, target: Path) -> None:
    if os.path.realpath(source) == os.path.realpath(target):
        return
    record = read_record(source)
    if record and record == read_record(target):
        return
    clear_job(target)
    if record:
        with writing(target):
            # The finished replicates too, for a later call that asks for more.
            for name in (*record.sizes, *(path.name for path in source.glob("*.replicates"))):
                shutil.copyfile(source / name, target / name)
        write_record(target, record)
