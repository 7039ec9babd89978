"""Whatever a caller gives for an alignment or a tree, as text for the one set of readers."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ..control.paths import NamedFile
from ..data.alignment_reader import read_alignments
from ..data.errors import InputError
from ..data.messages import counted, quoted
from ..data.names import in_quotes
from ..data.tree_reader import read_tip_names
from ..reports.files import write_files
from .messages import OBJECTS, plain_errors, reworded
from .tables import Page, Printed, Table


class Alignment(Printed, Mapping[str, str]):
    """Sequences by name, which cannot be changed. `dict(alignment)` is a copy that can."""

    def __init__(
        self,
        sequences: Mapping[str, str],
        file: NamedFile | None = None,
        truth: Table | None = None,
        warnings: Iterable[str] = (),
    ) -> None:
        self._sequences = dict(sequences)
        self._file = file  # as it was read, with any partitions or tree that it holds
        self.truth = truth or Table()  # about each site, if it was simulated
        self.warnings = list(warnings)

    def __getitem__(self, name: str) -> str:
        return self._sequences[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sequences)

    def __len__(self) -> int:
        return len(self._sequences)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As FASTA."""
        write_files([(Path(path).expanduser(), _fasta(self.items()))])

    def _page(self) -> Page:
        n_columns = len(next(iter(self.values()), ""))
        rows = Table({"name": name, "sequence": letters} for name, letters in self.items())
        return Page(
            [f"Alignment of {counted(n_columns, 'column')}"], {"Sequences": rows}, self.warnings
        )


@dataclass(frozen=True)
class Tree:
    """The text of a tree file, and the tips of its first tree."""

    source: str
    text: str
    tips: tuple[str, ...]


class BiopythonTree(Protocol):
    @property
    def root(self) -> Any: ...


# The iterables are Biopython's: alignments of either kind, or any sequence records.
type AlignmentLike = str | os.PathLike[str] | Mapping[str, Any] | Iterable[Any]
type TreeLike = str | os.PathLike[str] | Tree | BiopythonTree | Iterable[BiopythonTree]


def read_alignment(alignment: AlignmentLike, *, protein: bool = False) -> Alignment:
    """From a path, the text of a file, a mapping of names to sequences, or Biopython's objects."""
    file = alignment_file(alignment)
    file = file._replace(text=file.read())
    warnings: list[str] = []
    with plain_errors():
        (read,) = read_alignments(file.read(), file.name, warnings.append, 1, protein)
    rows = (row.tobytes().decode() for row in read.characters)
    return Alignment(dict(zip(read.names, rows, strict=True)), file, None, map(reworded, warnings))


def read_tree(tree: TreeLike) -> Tree:
    """From a path, Newick or NEXUS text, or Biopython's trees."""
    file = tree_file(tree)
    text = file.read()
    with plain_errors():
        return Tree(file.name, text, read_tip_names(text, file.name))


def alignment_file(given: Any) -> NamedFile:
    if isinstance(given, Alignment) and given._file:
        return given._file
    if isinstance(given, str | os.PathLike):
        return _path_or_text(given, "alignment text", r"^\s*>|\S\s*[\r\n]\s*\S")
    if isinstance(given, Mapping):
        pairs = list(given.items())
    elif hasattr(given, "coordinates"):  # Bio.Align.Alignment, whose records lack their gaps
        pairs = [(getattr(own, "id", None), given[i]) for i, own in enumerate(given.sequences)]
    else:
        records = given if isinstance(given, Iterable) else [None]
        pairs = [(getattr(record, "id", None), record) for record in records]
    if not all(isinstance(name, str) for name, _ in pairs):
        raise InputError(
            "an alignment must be a path, the text of a file, a mapping of names to sequences, or "
            f"a Biopython alignment with names. This {type(given).__name__} is none of them."
        )
    return _in_memory(OBJECTS[0], "".join(_fasta(pairs)))


def tree_file(given: Any) -> NamedFile:
    if isinstance(given, Tree):
        return NamedFile(given.source, Path(given.source).expanduser(), given.text)
    if isinstance(given, str | os.PathLike):
        return _path_or_text(given, "tree text", r"^\s*[(\[]|;\s*$|\S\s*[\r\n]\s*\S")
    trees = [given] if hasattr(given, "root") or not isinstance(given, Iterable) else list(given)
    if not all(hasattr(getattr(tree, "root", None), "clades") for tree in trees):
        raise InputError(
            "a tree must be a path, Newick text, or one or more Biopython trees. "
            f"This {type(given).__name__} is none of them."
        )
    return _in_memory(OBJECTS[1], "".join("".join(_newick(tree.root)) + ";\n" for tree in trees))


def _in_memory(name: str, text: str) -> NamedFile:
    return NamedFile(name, Path(os.devnull), text)


def _path_or_text(given: str | os.PathLike[str], name: str, sign_of_text: str) -> NamedFile:
    if isinstance(given, str) and re.search(sign_of_text, given) and not os.path.exists(given):
        return _in_memory(name, re.sub(r"\r\n?", "\n", given.removeprefix("\ufeff")))
    if not os.fspath(given):
        raise InputError(f"the {name} is empty.")
    return NamedFile(os.fspath(given), Path(os.path.expanduser(given)))


def _checked_name(name: str) -> str:
    if not name.strip() or re.search(r"[\r\n\0]", name):
        raise InputError(f"the name {quoted(name)} must be one line of text.")
    return name


def _fasta(pairs: Iterable[tuple[str, Any]]) -> Iterator[str]:
    for name, sequence in pairs:
        sequence = getattr(sequence, "seq", sequence)
        if not (isinstance(sequence, str) or hasattr(sequence, "translate")):
            raise InputError(
                f"the sequence {quoted(name)} is a {type(sequence).__name__}, not text."
            )
        letters = sequence.decode("latin-1") if isinstance(sequence, bytes) else str(sequence)
        letters = "".join(letters.split())
        # In a file these would start another sequence, or a comment.
        if sign := re.search(r"[>/;#]", letters):
            raise InputError(
                f"the sequence {quoted(name)} has {sign[0]!r} at column {sign.start() + 1}."
            )
        yield f">{_checked_name(name)}\n{letters}\n"


def _newick(root: Any) -> Iterator[str]:
    """Biopython's own writer rounds lengths. Labels such as #1 are read from the quoted names."""
    waiting = [root]
    while waiting:
        clade = waiting.pop()
        if isinstance(clade, str):
            yield clade
            continue
        text = in_quotes(_checked_name(str(clade.name))) if clade.name else ""
        comment = getattr(clade, "comment", None)
        if comment and not re.search(r"[\[\]]", comment):
            text += f"[{comment}]"
        if clade.branch_length is not None:
            text += f":{float(clade.branch_length)!r}"
        if not clade.clades:
            yield text
            continue
        yield "("
        waiting.append(")" + text)
        waiting += [item for child in reversed(clade.clades) for item in (",", child)][1:]
