"""Named rows of bases whose number and length are declared, as in PHYLIP and NEXUS.

Files rarely say where a name ends or whether rows are interleaved. So each layout is tried in
turn, codeml's first, and one is accepted only if every sequence comes out at the declared length.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from .bases import DNA, INVALID, Letters, refuse_protein
from .errors import InputError
from .messages import Warn, at_line, counted, excerpt, listed_names, quoted
from .row_names import (
    STRICT_WIDTH,
    NameRule,
    ends_in_bases,
    is_wordy,
    name_in_ten_columns,
    name_to_last_space,
    no_name,
)


class Matrix(NamedTuple):
    """Lines that hold an alignment, and what the file declares about it."""

    source: str
    lines: Sequence[str]
    start: int  # the index in `lines` at which the rows begin
    n_sequences: int
    length: int
    interleaved: bool
    letters: Letters
    to_bases: Callable[[str], bytes]  # `letters.read`, with any symbols of the file's own
    line_offset: int = 0  # the number of lines in the file before `lines`


class Rows(NamedTuple):
    names: list[str]
    sequences: list[bytearray]
    end: int  # the index of the first line after the rows


class _MisfitError(Exception):
    """The lines do not follow the layout being tried."""

    def __init__(self, line: int, problem: str, progress: int | None = None) -> None:
        self.line = line
        self.problem = problem
        self.progress = line if progress is None else progress


def read_rows(matrix: Matrix, rules: Sequence[NameRule], warn: Warn) -> Rows:
    """The rows under the first layout that fits exactly, or else with a harmless surplus."""
    readers = [_read_sequential, _read_interleaved]
    if matrix.interleaved:
        readers.reverse()
    misfits, overlong = [], None
    for reader, rule in product(readers, rules):
        try:
            rows = reader(matrix, rule)
        except _MisfitError as misfit:
            misfits.append(misfit.with_traceback(None))
            continue
        if all(len(sequence) == matrix.length for sequence in rows.sequences):
            return rows
        if overlong is None and rule not in (name_in_ten_columns, name_to_last_space):
            overlong = rows  # under those two rules a surplus may well be the end of a name
    if overlong is not None:
        return _without_surplus(matrix, overlong, warn)
    if matrix.letters is DNA:
        refuse_protein(matrix.source, matrix.lines[matrix.start : matrix.start + 50])
    # The layout that explains most of the file is the one whose complaint makes sense.
    best = max(misfits, key=lambda misfit: misfit.progress)
    raise InputError(f"{at_line(matrix.source, matrix.line_offset + best.line)}: {best.problem}")


def _filled_lines(matrix: Matrix) -> Iterator[tuple[int, str]]:
    for index in range(matrix.start, len(matrix.lines)):
        line = matrix.lines[index]
        if line and not line.isspace():
            yield index, line


def _start_row(
    matrix: Matrix, rule: NameRule, lines: Iterator[tuple[int, str]], row: int, previous: int
) -> tuple[int, str, str]:
    """The line, the name and the text after it with which a row begins."""
    index, line = next(lines, (previous, ""))
    if not line:
        raise _MisfitError(
            index,
            f"the data end after {counted(row, 'sequence')}, but {matrix.n_sequences} are "
            "declared. Correct that number, or check that the file is complete.",
        )
    name, rest = rule(line, matrix.letters)
    if rule is not no_name and (not name or ends_in_bases(name, matrix.letters)):
        raise _MisfitError(
            index,
            f"expected the name of sequence {row + 1} but found {excerpt(line)}. Check the "
            f"declared length, {matrix.length}, and put two spaces after each name.",
            progress=previous,
        )
    return index, name, rest


def _check_strict_columns(matrix: Matrix, rule: NameRule, name_lines: list[int]) -> None:
    """Refuse to cut a long name at ten columns when other rows show that bases start later."""
    if rule is name_in_ten_columns:
        after_name = (matrix.lines[index][STRICT_WIDTH:].rstrip() for index in name_lines)
        if len({rest[0].isspace() for rest in after_name if rest}) > 1:
            raise _MisfitError(matrix.start, "the names are not 10 columns wide.", progress=-1)


def _extend(matrix: Matrix, name: str, sequence: bytearray, index: int, text: str) -> None:
    """Add the bases in `text`, all or part of line `index`, to a sequence."""
    bases = matrix.to_bases(text)
    needed = matrix.length - len(sequence)
    if INVALID in bases or len(bases) > needed:
        bases = matrix.to_bases(_without_note(text, needed, matrix.letters))
    if INVALID not in bases:
        sequence += bases
    elif sequence and is_wordy(text.split()[0], matrix.letters):
        raise _MisfitError(index, _wrong_length(matrix, name, len(sequence), "before this line"))
    else:
        raise _MisfitError(index, matrix.letters.invalid_character(name, text, len(sequence)))


def _without_note(text: str, needed: int, letters: Letters) -> str:
    """The text less any remark that follows the last of the `needed` bases."""
    words = text.split()
    for position, word in enumerate(words):
        if needed <= 0 and is_wordy(word, letters):
            return " ".join(words[:position])
        needed -= len(letters.read(word))
    return text


def _wrong_length(matrix: Matrix, name: str, length: int, where: str) -> str:
    return (
        f"sequence {quoted(name)} has {length} columns {where}, but {matrix.length} are declared. "
        f"All sequences must be aligned to the declared length, counted in {matrix.letters.kind}s."
    )


def _check_surplus(matrix: Matrix, rows: Rows, last_lines: list[int]) -> None:
    """Allow a surplus only where cutting it off cannot hide a misalignment."""
    if len({len(sequence) for sequence in rows.sequences}) == 1:
        return
    for name, sequence, index in zip(rows.names, rows.sequences, last_lines, strict=True):
        surplus = sequence[matrix.length :]
        if surplus and surplus not in matrix.letters.stops:
            raise _MisfitError(index, _wrong_length(matrix, name, len(sequence), "up to here"))


def _read_sequential(matrix: Matrix, rule: NameRule) -> Rows:
    lines = _filled_lines(matrix)
    names, sequences, name_lines, last_lines = [], [], [], []
    index = matrix.start - 1
    for row in range(matrix.n_sequences):
        index, name, text = _start_row(matrix, rule, lines, row, index)
        name_lines.append(index)
        sequence = bytearray()
        _extend(matrix, name, sequence, index, text)
        while len(sequence) < matrix.length:
            index, text = next(lines, (index, ""))
            if not text:
                raise _MisfitError(index, _wrong_length(matrix, name, len(sequence), "in all"))
            _extend(matrix, name, sequence, index, text)
        names.append(name)
        sequences.append(sequence)
        last_lines.append(index)
    rows = Rows(names, sequences, index + 1)
    _check_strict_columns(matrix, rule, name_lines)
    _check_surplus(matrix, rows, last_lines)
    return rows


def _read_interleaved(matrix: Matrix, rule: NameRule) -> Rows:
    lines = _filled_lines(matrix)
    names, sequences, last_lines = [], [], []
    index = matrix.start - 1
    for row in range(matrix.n_sequences):
        index, name, text = _start_row(matrix, rule, lines, row, index)
        names.append(name)
        sequences.append(bytearray())
        last_lines.append(index)
        _extend(matrix, name, sequences[-1], index, text)
    _check_strict_columns(matrix, rule, last_lines)

    while max(map(len, sequences)) < matrix.length:
        block = _next_block(rule, lines, names, matrix.letters)
        for row, (index, text) in enumerate(block):
            _extend(matrix, names[row], sequences[row], index, text)
            last_lines[row] = index
        if len(block) < len(names):
            break
    for name, sequence, last in zip(names, sequences, last_lines, strict=True):
        if len(sequence) < matrix.length:
            raise _MisfitError(last, _wrong_length(matrix, name, len(sequence), "in all"), index)
    rows = Rows(names, sequences, max(last_lines) + 1)
    _check_surplus(matrix, rows, last_lines)
    return rows


def _next_block(
    rule: NameRule, lines: Iterator[tuple[int, str]], names: list[str], letters: Letters
) -> list[tuple[int, str]]:
    """A line for each sequence, less the names if the block repeats them. Rulers are skipped."""
    block = []
    for index, line in lines:
        if letters.read(line):
            block.append((index, line))
            if len(block) == len(names):
                break
    if not block or rule(block[0][1], letters)[0] not in names:
        return block
    named = {}
    for index, line in block:
        name, rest = rule(line, letters)
        named[name] = index, rest
    if len(named) == len(names) and all(name in named for name in names):
        return [named[name] for name in names]
    return block


def _without_surplus(matrix: Matrix, rows: Rows, warn: Warn) -> Rows:
    lengths = [len(sequence) for sequence in rows.sequences]
    if matrix.letters is DNA and max(lengths) == 3 * matrix.length:
        raise InputError(
            f"{matrix.source}: the declared length, {matrix.length}, seems to count codons. "
            f"It must count nucleotides: write {max(lengths)}."
        )
    longer = [name for name, n in zip(rows.names, lengths, strict=True) if n > matrix.length]
    warn(
        f"{matrix.source}: {counted(max(lengths) - matrix.length, matrix.letters.unit)} beyond "
        f"the declared length, {matrix.length}, left out at the end of {listed_names(longer)}."
    )
    return rows._replace(sequences=[sequence[: matrix.length] for sequence in rows.sequences])
