"""The first steps with any control file: its settings, where its paths start, and its outfile."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..data.errors import InputError
from ..data.limits import MAX_CONTROL_BYTES
from ..data.messages import Warn
from ..data.text import read_text
from .paths import NamedFile, input_file, output_file
from .syntax import Settings


class Changes(NamedTuple):
    """What a batch or a Python program puts in place of a control file's own."""

    text: str | None = None
    seqfile: NamedFile | None = None
    treefile: NamedFile | None = None
    folder: Path | None = None  # takes every output, and the outfile keeps only its last name
    prefers_own_folder: bool = False  # for relative paths, even if the working directory would do
    working: Path = Path()  # in place of the working directory
    has_species_tree: bool = False  # which is meant to have tips that the alignment lacks


UNCHANGED = Changes()


class Opened(NamedTuple):
    settings: Settings
    base: Path  # where the relative paths of inputs start
    seqfile: NamedFile | None
    folder: Path  # of the outputs whose names are fixed
    outfile: Path


def control_text(name: str, working: Path) -> str:
    # Comments and file names may be in any encoding, as codeml takes them byte by byte.
    return read_text(working / name, name, MAX_CONTROL_BYTES, errors="surrogateescape")


def open_control(
    name: str, follow_seqfile: bool, changes: Changes, keys: Collection[str], warn: Warn
) -> Opened:
    """Relative paths start from the working directory, as in codeml.

    With `follow_seqfile` they start beside the control file if the alignment is found only there.
    Where the alignment is replaced, the tree decides.
    """
    text = control_text(name, changes.working) if changes.text is None else changes.text
    if Path(name).suffix.lower() in (".bf", ".ibf"):
        raise InputError(
            f"{name}: HyPhy batch files are not read. Write a control file, as pycodeml init "
            "does, with models = Nonsynonymous(3) Dual(3x3) or models = RELAX_null RELAX. "
            "docs/from-hyphy.md gives the key for each of HyPhy's options."
        )
    settings = Settings(text, name, warn, keys)

    def has_input(folder: Path) -> bool:
        file = input_file(settings, "treefile" if changes.seqfile else "seqfile", folder)
        return file is not None and file.is_present

    working, own = changes.working, (changes.working / name).parent
    first, second = (own, working) if changes.prefers_own_folder else (working, own)
    base = second if follow_seqfile and not has_input(first) and has_input(second) else first
    seqfile = changes.seqfile or input_file(settings, "seqfile", base)
    outfile = output_file(settings, "outfile", base)
    if changes.folder is not None:
        last_name = outfile.path.name if outfile else ""
        path = changes.folder / (last_name if last_name.strip(".") else "mlc")
        return Opened(settings, base, seqfile, changes.folder, path)
    if outfile is None:
        raise settings.mistake or settings.error("outfile", "name the main output file.")
    return Opened(settings, base, seqfile, base, outfile.path)
