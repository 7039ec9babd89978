"""Putting a run's files on disk, so that none looks finished unless the run is."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..data.errors import InputError
from .options import OutputOptions


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _inputs_among(paths: Iterable[Path], inputs: Sequence[Path]) -> list[Path]:
    present = [path for path in inputs if os.path.isfile(path)]
    return [p for p in paths if os.path.isfile(p) and any(p.samefile(other) for other in present)]


def check_outputs(options: OutputOptions, inputs: Sequence[Path]) -> None:
    paths, outfile = options.paths().values(), options.outfile
    for path in _inputs_among(paths, inputs):
        raise InputError(
            f"{path} is an input of this run, and its output would overwrite it. "
            "Change outfile, or rename the input."
        )
    if [os.path.realpath(path) for path in paths].count(os.path.realpath(outfile)) > 1:
        raise InputError(f"outfile = {outfile} is a file that every run writes. Choose another.")
    if os.path.isdir(outfile):
        raise InputError(f"outfile = {outfile} is a folder. Name a file.")
    if not os.path.isdir(outfile.parent):
        raise InputError(f"outfile = {outfile}: there is no folder {outfile.parent}. Create it.")


def clear_outputs(options: OutputOptions, inputs: Sequence[Path]) -> None:
    """Remove what an earlier run left, and leave an empty main file, as pipelines expect."""
    check_outputs(options, inputs)
    for name, path in reversed(options.paths().items()):
        with _writing(path):
            if _is_device(path):
                continue
            if name and not path.is_symlink():
                path.unlink(missing_ok=True)
            else:
                path.write_bytes(b"")


def write_outputs(options: OutputOptions, contents: Mapping[str, Iterable[str]]) -> None:
    """Write every file under a temporary name, and only then move them in, the main file last."""
    staged: dict[Path, Path] = {}
    try:
        for name, path in options.paths().items():
            with _writing(path):
                target = path
                if not _is_device(path):
                    final = path.resolve()
                    target = final.with_name(f".{final.name[:200]}.{os.getpid()}.partial")
                    staged[target] = final
                with target.open("w", encoding="utf-8", newline="\n") as file:
                    file.writelines(contents[name])
        for temporary, final in staged.items():
            with _writing(final):
                temporary.replace(final)
    finally:
        for temporary in staged:
            with suppress(OSError):
                temporary.unlink()
