"""Which characters a sequence may hold, and the checks that all alignment formats share."""

from collections.abc import Iterable, Sequence

import numpy as np

from .errors import InputError
from .messages import Warn, listed_names, quoted

# The bases that each character of an alignment may stand for.
MEANINGS = {
    "-": "TCAG", "?": "TCAG", "A": "A", "B": "TCG", "C": "C", "D": "TAG", "G": "G", "H": "TCA",
    "K": "TG", "M": "CA", "N": "TCAG", "R": "AG", "S": "CG", "T": "T", "V": "CAG", "W": "TA",
    "Y": "TC",
}  # fmt: skip

INVALID = 0  # what `to_bases` makes of any other character
_MATCH = ord(".")
_READ_AS_N = {"!": "a frameshift mark", "X": "a masked base"}
_LAYOUT = b" \t\n\r\v\f0123456789[]|/"  # spacing, position numbers and dividers


def _translation() -> bytes:
    table = bytearray([INVALID]) * 256
    readings = {symbol: symbol for symbol in (*MEANINGS, *_READ_AS_N, ".")} | {"U": "T", "~": "-"}
    for symbol, reading in readings.items():
        table[ord(symbol)] = table[ord(symbol.lower())] = ord(reading)
    return bytes(table)


_TRANSLATION = _translation()


def to_bases(text: str) -> bytes:
    """One upper-case byte for each column that `text` spells."""
    if not text.isascii():
        text = "".join(text.split())  # such as no-break spaces
    return text.encode().translate(_TRANSLATION, _LAYOUT)


def invalid_character(name: str, text: str, bases_before: int) -> str:
    """A message about the first character of `text` that is no base."""
    column = bases_before + to_bases(text).index(INVALID) + 1
    character = min((c for c in set(text) if INVALID in to_bases(c)), key=text.index)
    return (
        f"sequence {quoted(name)} has {character!r} at column {column}, which is not a "
        "nucleotide code. Use N for an unknown base and - for a gap."
    )


def refuse_protein(source: str, lines: Iterable[str]) -> None:
    """Explain a failed reading by its likely cause, if the first lines hold amino acids."""
    words = (
        word for line in lines for word in line[:1000].replace("-", "").replace("*", "").split()
    )
    runs = (w for w in words if len(w) >= 10 and w.isalpha() and (w.isupper() or w.islower()))
    sample = "".join(runs).upper()
    only_protein = sum(map(sample.count, "EFILPQ"))
    nucleotide = sum(map(sample.count, "ACGTUN"))
    if len(sample) >= 20 and only_protein > 0.15 * len(sample) and nucleotide < 0.5 * len(sample):
        raise protein_error(source)


def protein_error(place: str) -> InputError:
    return InputError(
        f"{place}: these look like protein sequences, and only nucleotides are analysed. "
        "Give the aligned coding DNA instead; PAL2NAL builds it from a protein alignment."
    )


def character_matrix(
    source: str, names: Sequence[str], sequences: Sequence[bytes | bytearray], warn: Warn
) -> np.ndarray:
    """Sequences of equal length from `to_bases`, as the characters of an Alignment."""
    _refuse_duplicates(source, names)
    if _MATCH in sequences[0]:
        raise InputError(
            f"{source}: the first sequence, {quoted(names[0])}, has '.' at column "
            f"{sequences[0].index(_MATCH) + 1}, but a dot means 'as in the first sequence'. "
            "Use - for a gap."
        )
    characters = np.frombuffer(bytearray().join(sequences), np.uint8).reshape(len(names), -1)
    for mark, meaning in _READ_AS_N.items():
        rows = [row for row, sequence in enumerate(sequences) if ord(mark) in sequence]
        for row in rows:
            characters[row, characters[row] == ord(mark)] = ord("N")
        if rows:
            marked = listed_names([names[row] for row in rows])
            warn(f"{source}: {mark!r} ({meaning}) was read as N in {marked}.")
    for bases, sequence in zip(characters, sequences, strict=True):
        if _MATCH in sequence:
            np.copyto(bases, characters[0], where=bases == _MATCH)
    return characters


def _refuse_duplicates(source: str, names: Sequence[str]) -> None:
    first_row: dict[str, int] = {}
    for row, name in enumerate(names):
        if first_row.setdefault(name, row) != row:
            raise InputError(
                f"{source}: sequences {first_row[name] + 1} and {row + 1} are both named "
                f"{quoted(name)}. Give each sequence a name of its own."
            )
