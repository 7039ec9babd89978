"""Aligned FASTA."""

from collections import Counter
from collections.abc import Iterator

from .alignment import Alignment
from .bases import DNA, INVALID, Letters, character_matrix, refuse_protein
from .errors import InputError
from .limits import MAX_SEQUENCES, check_alignment_size, check_limit
from .messages import Warn, at_offset, quoted


def read_fasta(text: str, start: int, source: str, letters: Letters, warn: Warn) -> Alignment:
    """The records from the `>` at `start`. A sequence's name is its whole title."""
    end = text.find("\n//", start)  # PAML's mark for the start of notes
    if end < 0:
        end = len(text)
    elif text.find("\n>", end) >= 0:
        warn(f"{at_offset(source, text, end + 1)}: the sequences after // were left out.")
    check_limit(source, text.count("\n>", start, end) + 1, MAX_SEQUENCES, "sequences")

    names, sequences, offsets = [], [], []
    for offset, record in _records(text, start, end):
        title, _, body = record.partition("\n")
        names.append(title[1:].strip())
        if not names[-1]:
            raise InputError(f"{at_offset(source, text, offset)}: put a name after the '>'.")
        bases = letters.read(body)
        if INVALID in bases:
            bases = _line_by_line(names[-1], body, text, offset + len(title) + 1, source, letters)
        sequences.append(bases)
        offsets.append(offset)

    usual = Counter(map(len, sequences)).most_common(1)[0][0]
    for name, bases, offset in zip(names, sequences, offsets, strict=True):
        if len(bases) != usual:
            example = next(n for n, s in zip(names, sequences, strict=True) if len(s) == usual)
            raise InputError(
                f"{at_offset(source, text, offset)}: sequence {quoted(name)} has {len(bases)} "
                f"columns but {quoted(example)} has {usual}. The sequences must be aligned to "
                "one length, with - for gaps."
            )
    check_alignment_size(source, len(names), usual)
    characters = character_matrix(source, names, sequences, letters, warn)
    if any(b"." in bases for bases in sequences):
        warn(
            f"{source}: '.' was read as the first sequence's {letters.unit}. "
            "If it is a gap, write -."
        )
    return Alignment(source, tuple(names), characters)


def _records(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """The offset and text of each record. Its `>` may be indented."""
    while start < end:
        title_end = text.find("\n", start, end)
        following = text.find(">", title_end, end) if title_end >= 0 else -1
        stop = following if following >= 0 else end
        yield start, text[start:stop]
        start = stop


def _line_by_line(
    name: str, body: str, text: str, offset: int, source: str, letters: Letters
) -> bytes:
    """The bases of a record that holds comment lines, or else the place of its fault."""
    sequence = bytearray()
    lines = body.split("\n")
    for line in lines:
        if not line.lstrip().startswith((";", "#")):
            bases = letters.read(line)
            if INVALID in bases:
                if letters is DNA:
                    refuse_protein(source, lines[:50])
                problem = letters.invalid_character(name, line, len(sequence))
                raise InputError(f"{at_offset(source, text, offset)}: {problem}")
            sequence += bases
        offset += len(line) + 1
    return bytes(sequence)
