"""Which characters a sequence may hold, and the checks that all alignment formats share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .errors import InputError
from .genetic_code import AMINO_ACIDS
from .messages import Warn, listed_names, quoted

# The bases that each character of an alignment may stand for.
MEANINGS = {
    "-": "TCAG", "?": "TCAG", "A": "A", "B": "TCG", "C": "C", "D": "TAG", "G": "G", "H": "TCA",
    "K": "TG", "M": "CA", "N": "TCAG", "R": "AG", "S": "CG", "T": "T", "V": "CAG", "W": "TA",
    "Y": "TC",
}  # fmt: skip

# The same for amino acids.
PROTEIN_MEANINGS = (
    {letter: letter for letter in AMINO_ACIDS}
    | dict.fromkeys("-*?X", AMINO_ACIDS)
    | {"B": "DN", "Z": "EQ", "J": "IL"}
)

INVALID = 0  # what `Letters.read` makes of any other character
_MATCH = ord(".")
_LAYOUT = b" \t\n\r\v\f0123456789[]|/"  # spacing, position numbers and dividers


class Letters(NamedTuple):
    """How one kind of sequence is spelt. The readers say "bases" for the letters of either."""

    kind: str
    unit: str
    unknown: str
    read_as_unknown: dict[str, str]  # characters, and what they stand for
    translation: bytes
    common: bytes  # what makes up nearly all of a real sequence
    shortest_run: int  # fewer common letters than this may well be a name or a note
    stops: tuple[bytes, ...]

    def read(self, text: str) -> bytes:
        """One upper-case byte for each column that `text` spells."""
        if not text.isascii():
            text = "".join(text.split())  # such as no-break spaces
        return text.encode().translate(self.translation, _LAYOUT)

    def invalid_character(self, name: str, text: str, bases_before: int) -> str:
        """A message about the first character of `text` that is not allowed."""
        column = bases_before + self.read(text).index(INVALID) + 1
        character = min((c for c in set(text) if INVALID in self.read(c)), key=text.index)
        return (
            f"sequence {quoted(name)} has {character!r} at column {column}, which is not "
            f"{'an' if self is PROTEIN else 'a'} {self.kind} code. Use {self.unknown} for an "
            f"unknown {self.unit} and - for a gap."
        )


def _translation(symbols: Iterable[str], synonyms: dict[str, str]) -> bytes:
    table = bytearray([INVALID]) * 256
    readings = {symbol: symbol for symbol in (*symbols, ".")} | synonyms | {"~": "-"}
    for symbol, reading in readings.items():
        table[ord(symbol)] = table[ord(symbol.lower())] = ord(reading)
    return bytes(table)


DNA = Letters(
    kind="nucleotide",
    unit="base",
    unknown="N",
    read_as_unknown={"!": "a frameshift mark", "X": "a masked base"},
    translation=_translation([*MEANINGS, *"!X"], {"U": "T"}),
    common=b"ACGTN-?.",
    shortest_run=10,
    stops=(b"TAA", b"TAG", b"TGA", b"AGA", b"AGG"),
)
PROTEIN = Letters(
    kind="amino acid",
    unit="residue",
    unknown="X",
    read_as_unknown={"!": "a frameshift mark", "U": "selenocysteine", "O": "pyrrolysine"},
    translation=_translation([*PROTEIN_MEANINGS, *"!UO"], {}),
    common=f"{AMINO_ACIDS}X-?.*".encode(),
    shortest_run=25,
    stops=(b"*",),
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
        f"{place}: these look like protein sequences. To analyse them as such, set seqtype = 2. "
        "Otherwise give the aligned coding DNA; PAL2NAL builds it from a protein alignment."
    )


def character_matrix(
    source: str,
    names: Sequence[str],
    sequences: Sequence[bytes | bytearray],
    letters: Letters,
    warn: Warn,
) -> np.ndarray:
    """Sequences of equal length from `letters.read`, as the characters of an Alignment."""
    _refuse_duplicates(source, names)
    if _MATCH in sequences[0]:
        raise InputError(
            f"{source}: the first sequence, {quoted(names[0])}, has '.' at column "
            f"{sequences[0].index(_MATCH) + 1}, but a dot means 'as in the first sequence'. "
            "Use - for a gap."
        )
    characters = np.frombuffer(bytearray().join(sequences), np.uint8).reshape(len(names), -1)
    for mark, meaning in letters.read_as_unknown.items():
        rows = [row for row, sequence in enumerate(sequences) if ord(mark) in sequence]
        for row in rows:
            characters[row, characters[row] == ord(mark)] = ord(letters.unknown)
        if rows:
            marked = listed_names([names[row] for row in rows])
            warn(f"{source}: {mark!r} ({meaning}) was read as {letters.unknown} in {marked}.")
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
