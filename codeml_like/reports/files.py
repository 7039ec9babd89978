"""Putting a run's files on disk, so that none looks finished unless the run is."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..data.errors import InputError, writing
from .options import SUFFIXES, OutputOptions, is_stream

# How pycodeml starts each of the files beside an outfile.
_STARTS = ((b'{"format": ',), (b"pycodeml ", b"Alignment:  "), (b"dataset\ttree\t",), (b">node",))


def _is_input(path: Path, inputs: Sequence[Path]) -> bool:
    for other in inputs:
        # Either may be absent, or be removed this moment by another run in the same folder.
        with suppress(OSError):
            if path.samefile(other) and path.is_file():
                return True
    return False


def _obstacle(path: Path, inputs: Sequence[Path]) -> InputError | None:
    if _is_input(path, inputs):
        return InputError(
            f"{path} is an input of this run, and its output would overwrite it. "
            "Change outfile, or rename the input."
        )
    if os.path.isdir(path):
        return InputError(f"{path} is a folder, but this run writes a file of that name.")
    return None


def _check_outfile(options: OutputOptions, inputs: Sequence[Path]) -> None:
    outfile = options.outfile
    if obstacle := _obstacle(outfile, inputs):
        raise obstacle
    targets = [os.path.realpath(path) for path in options.paths().values()]
    if targets.count(os.path.realpath(outfile)) > 1 and not is_stream(outfile):
        raise InputError(f"outfile = {outfile} is a file that every run writes. Choose another.")
    if not os.path.isdir(outfile.parent):
        raise InputError(f"outfile = {outfile}: there is no folder {outfile.parent}. Create it.")


def check_outputs(options: OutputOptions, inputs: Sequence[Path]) -> None:
    _check_outfile(options, inputs)
    check_paths([*options.paths().values(), options.journal], inputs)


def check_paths(paths: Iterable[Path], inputs: Sequence[Path]) -> None:
    for path in paths:
        if obstacle := _obstacle(path, inputs):
            raise obstacle


def _other_results(options: OutputOptions) -> dict[str, Path]:
    """What another kind of run left beside the outfile, which would pass for this run's."""
    found = {}
    for suffix, start in zip(SUFFIXES, _STARTS, strict=True):
        path = Path(f"{options.outfile}{suffix}")
        if suffix in options.side_files or is_stream(options.outfile) or is_stream(path):
            continue
        with suppress(OSError), path.open("rb") as file:
            if file.read(20).startswith(start):
                found[suffix] = path
    return found


def clear_outputs(options: OutputOptions, inputs: Sequence[Path]) -> None:
    """Remove what an earlier run left, and leave an empty main file, as pipelines expect."""
    _check_outfile(options, inputs)
    for name, path in reversed((_other_results(options) | options.paths()).items()):
        if is_stream(path) or _is_input(path, inputs):
            continue
        with writing(path):
            if name and not path.is_symlink():
                path.unlink(missing_ok=True)
            else:
                path.write_bytes(b"")
    # Only now, so that this refusal too leaves no old results behind.
    check_outputs(options, inputs)


def remove_partial_files(folder: Path) -> None:
    """Those that `write_files` leaves when it is killed."""
    for path in folder.glob(f".*.{'[0-9a-f]' * 12}.partial"):
        with suppress(OSError):
            path.unlink()


def write_files(files: Iterable[tuple[Path, Iterable[str]]]) -> None:
    """Write every file under a temporary name, and only then move them in, in order."""
    staged: dict[Path, Path] = {}
    tag = os.urandom(6).hex()  # process numbers repeat among machines that share a folder
    try:
        for path, content in files:
            with writing(path):
                target = path
                if not is_stream(path):
                    final = path.resolve()
                    target = final.with_name(f".{final.name[:50]}.{tag}.partial")
                    staged[target] = final
                with target.open(
                    "w", encoding="utf-8", errors="backslashreplace", newline="\n"
                ) as file:
                    file.writelines(content)
        for temporary, final in staged.items():
            with writing(final):
                temporary.replace(final)
    finally:
        for temporary in staged:
            with suppress(OSError):
                temporary.unlink()
