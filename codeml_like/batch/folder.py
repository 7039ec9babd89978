"""The folder of a batch: where each job goes, and the records of what is finished."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple
lazy import fcntl

from ..data.errors import InputError, writing
from ..reports.batch_tables import ABOUT, TABLES
from ..reports.files import remove_partial_files, write_files
from ..reports.json_file import FORMAT, check_format

_OWN = ".batch"  # holds the locks, and the records of shards
_RECORD = ".finished.json"
_RESERVED = (*TABLES, ABOUT, "report.html")
_LONGEST_PART = 200  # bytes; most file systems allow 255


def is_batch_folder(path: Path) -> bool:
    return os.path.isdir(path / _OWN) or os.path.isfile(path / ABOUT)


def job_folder(name: str) -> str:
    """Below the batch's folder. No name leads out of it, or onto a table or another job."""

    def escaped(part: str) -> str:
        hazards = r"^\.|[%\\:\x00-\x1f\x7f\udc80-\udcff]" + "|^." * (part.lower() in _RESERVED)
        part = re.sub(hazards, lambda found: f"%{ord(found[0]) & 0xFF:02X}", part) or "%"
        if len(data := part.encode()) <= _LONGEST_PART:
            return part
        return f"{data[:100].decode(errors='ignore')}%%{sha256(data).hexdigest()[:32]}"

    return "/".join(map(escaped, name.split("/")))


class Record(NamedTuple):
    """Written last, so a job is finished exactly if this is there and its files are whole."""

    fingerprint: str  # of the inputs
    result: str | None  # the name of the JSON file
    sizes: dict[str, int]  # of the files, by name


def read_record(folder: Path) -> Record | None:
    """None unless the job in this folder is finished."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        record = _stored_record(folder)
        if all(os.path.getsize(folder / name) == size for name, size in record.sizes.items()):
            return record
    return None


def is_finished(folder: Path, fingerprint: str) -> bool:
    record = read_record(folder)
    return record is not None and record.fingerprint == fingerprint


def _stored_record(folder: Path) -> Record:
    fields = json.loads((folder / _RECORD).read_bytes())
    record = Record(*(fields[name] for name in Record._fields))
    if any(os.path.basename(name) != name for name in (record.result or "", *record.sizes)):
        raise ValueError("a record names only files beside it")
    return record


def write_record(folder: Path, record: Record) -> None:
    _write(folder / _RECORD, record._asdict())


def clear_job(folder: Path) -> None:
    """Remove an earlier result. Finished replicates stay, as do any files of the user's."""
    names: list[str] = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        names += _stored_record(folder).sizes
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name in (_RECORD, *names):
            (folder / name).unlink(missing_ok=True)
    remove_partial_files(folder)


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Waits for any worker of an earlier call, which on a cluster outlives its parent."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with suppress(OSError):  # Windows, and some cluster file systems
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


class Shard(NamedTuple):
    """The record of a call that went through all of its jobs. A whole batch is shard 1 of 1."""

    batch: str  # the fingerprint of what all shards of one batch share
    number: int
    n_shards: int
    jobs: list[str]
    failures: dict[str, str]  # by job


def read_shards(out: Path) -> list[Shard]:
    shards = []
    for path in sorted((out / _OWN).glob("*.json")):
        try:
            fields = json.loads(path.read_bytes())
            check_format(fields, str(path))
            shards.append(Shard(*(fields[name] for name in Shard._fields)))
        except FileNotFoundError:  # that shard has just been started again
            continue
        except OSError, ValueError, KeyError, TypeError:
            raise InputError(f"{path} is damaged. Remove it, and repeat that batch.") from None
    return shards


def write_shard(out: Path, shard: Shard) -> None:
    _write(out / _OWN / f"{shard.number}-of-{shard.n_shards}.json", shard._asdict())


def _write(path: Path, fields: dict[str, Any]) -> None:
    write_files([(path, [json.dumps({"format": FORMAT} | fields)])])


@contextmanager
def claimed(out: Path, number: int = 1, count: int = 1) -> Iterator[None]:
    """Make the folder ready for one shard, which counts as unfinished from now on."""
    if not is_batch_folder(out) and (taken := [n for n in TABLES if os.path.lexists(out / n)]):
        raise InputError(
            f"{out / taken[0]} exists and is not from a batch, so it is left alone. "
            "Choose another folder for --out."
        )
    with writing(out):
        (out / _OWN).mkdir(parents=True, exist_ok=True)
        lock = (out / _OWN / f"{number}-of-{count}.lock").open("w")
    with lock:
        _lock(lock.fileno(), out)
        with writing(out):
            (out / _OWN / f"{number}-of-{count}.json").unlink(missing_ok=True)
        yield


def clear_tables(out: Path) -> None:
    """So that the tables of an earlier call cannot pass for this one's."""
    with writing(out):
        for name in (ABOUT, *TABLES):
            (out / name).unlink(missing_ok=True)


def _lock(descriptor: int, out: Path) -> None:
    """The system lifts it when the process ends, even by a kill."""
    if sys.platform == "win32":
        return
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"{out}: another batch is at work there. Wait, or stop it.") from None
    except OSError:  # some cluster file systems have no locks
        return
