"""From the arguments of a batch to its files, and the names of their jobs."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PurePath

from ..data.errors import InputError
from ..data.limits import MAX_JOBS, check_limit
from ..data.messages import at_line, quoted
from ..data.text import read_text
from .folder import is_batch_folder, job_folder

# What often lies among alignments. Anything else is tried, so that no gene is left out unseen.
_NOT_ALIGNMENTS = re.compile(
    r"^readme|~$|\.(ctl|nwk|newick|tree?|trees|treefile|dnd|dat|md|log|fai|json|[ct]sv|html|pdf"
    r"|png|sh|py|r|list|lst)$",
    re.IGNORECASE,
)
_BYTES_TO_TELL_A_LIST = 2000


def is_control(name: str) -> bool:
    return name.lower().endswith(".ctl")


def is_alignment(name: str) -> bool:
    return not _NOT_ALIGNMENTS.search(name)


def find_files(
    arguments: Sequence[str],
    is_wanted: Callable[[str], bool],
    left_out: Collection[Path] = (),
    on_folder: Callable[[str], None] = lambda _: None,
) -> list[str]:
    """Each argument is a file, a folder or a list of either. Only folders are filtered."""
    skipped = {os.path.realpath(path) for path in left_out}
    found: dict[str, str] = {}
    for argument in arguments:
        for name in _listed(argument):
            files: Iterable[str] = [name]
            if os.path.isdir(name):
                on_folder(name)
                files = _below(name, is_wanted, skipped)
            n_files = 0
            for file in files:
                found.setdefault(os.path.abspath(file), file)
                check_limit(argument, len(found), MAX_JOBS, "jobs")
                n_files += 1
            if not n_files:
                kind = "control file, named *.ctl" if is_wanted is is_control else "alignment"
                raise InputError(f"{name}: this folder holds no {kind}.")
    return list(found.values())


def _listed(argument: str) -> list[str]:
    """The argument itself, unless it is a list. A missing file in a list fails only its own job."""
    is_marked = argument.startswith("@") and not os.path.lexists(argument)
    name = os.path.expanduser(argument.removeprefix("@") if is_marked else argument)
    if not is_marked and not os.path.lexists(name):
        raise InputError(
            f"{argument}: no such file or folder (looked for {Path(name).absolute()})."
        )
    if not (is_marked or _is_list(name)):
        return [name]
    entries = []
    for index, line in enumerate(read_text(Path(name), name, errors="surrogateescape").split("\n")):
        if line.lstrip().startswith(">"):
            raise InputError(f"{at_line(name, index)}: {quoted(line)} is FASTA, not a file name.")
        if entry := _entry(line, name):
            entries.append(entry)
    if not entries:
        raise InputError(f"{name}: this list names no file.")
    return entries


def _entry(line: str, list_name: str) -> str | None:
    """A path starts from the working directory, or else from the list's own folder."""
    path = os.path.expanduser(line.strip().strip('"'))
    if not path or path.startswith("#"):
        return None
    spellings = (path, path.replace("\\", "/"))
    places = (os.path.join(base, p) for base in ("", os.path.dirname(list_name)) for p in spellings)
    return next(filter(os.path.exists, places), path)


def _is_list(name: str) -> bool:
    """Whether its first entry is a file. That is never so in an alignment or a control file."""
    if not os.path.isfile(name) or not os.access(name, os.R_OK):
        return False
    with open(name, encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = file.read(_BYTES_TO_TELL_A_LIST).split("\n")
    entries = (_entry(line, name) for line in lines)
    return os.path.isfile(next(filter(None, entries), ""))


def _below(top: str, is_wanted: Callable[[str], bool], skipped: set[str]) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}.")

    seen = set()
    for folder, folders, files in os.walk(top, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen or (folder != top and is_batch_folder(Path(folder))):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in sorted(files):
            if name[0] != "." and is_wanted(name) and os.path.join(real, name) not in skipped:
                yield os.path.join(folder, name)


def check_apart(searched: Iterable[str], out: Path, jobs: Iterable[str]) -> None:
    """Refuse job folders that a search would find. It passes over any `out` that is below it."""
    top = Path(os.path.realpath(out))
    real = {Path(os.path.realpath(name)): name for name in searched}
    inside = {path.relative_to(top): real[path] for path in real if path.is_relative_to(top)}
    for job in jobs if inside else ():
        folder = Path(job_folder(job))
        for path in (folder, *folder.parents):
            if path in inside:
                raise InputError(
                    f"{inside[path]}: the results would go into this folder, and be taken for "
                    "alignments the next time. Choose a folder of its own for --out."
                )


def job_names(paths: Sequence[str]) -> list[str]:
    """The paths, less the folders, file name and extensions that they all share."""
    parts = [PurePath(os.path.abspath(path)).parts for path in paths]
    if len(parts) == 1:
        return [PurePath(parts[0][-1]).stem]
    parts = _without_shared_start(parts)
    parts = [own[::-1] for own in _without_shared_start([own[::-1] for own in parts])]
    pieces = [tuple(re.split(r"(?<=[^/])(?=\.[^./]+(?:\.|$))", "/".join(own))) for own in parts]
    return ["".join(own[::-1]) for own in _without_shared_start([own[::-1] for own in pieces])]


def _without_shared_start(rows: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    columns = zip(*(row[:-1] for row in rows), strict=False)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
    return [row[shared:] for row in rows]
