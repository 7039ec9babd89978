"""The DATA and CHARACTERS blocks of a NEXUS file."""

import re
from collections.abc import Callable

from .alignment import Alignment
from .bases import DNA, MEANINGS, Letters, character_matrix, protein_error
from .errors import InputError
from .limits import check_alignment_size
from .messages import Warn, at_line, at_offset, excerpt
from .names import QUOTED, unquoted
from .nexus import Command, commands
from .row_names import NameRule, name_to_first_space, name_to_two_spaces, no_name
from .rows import Matrix, read_rows
from .text import is_count

_BLOCKS = ("data", "characters")
_QUOTED_NAME = re.compile(rf"\s*({QUOTED})")
_STATE_SET = re.compile(r"[{(]([ACGTUacgtu ,]{1,12})[})]")
_RESIDUE_SET = re.compile(r"[{(][A-Za-z ,]{1,60}[})]")
_SYMBOLS = {"gap": "-", "missing": "?", "matchchar": "."}


def read_nexus_alignments(
    text: str, source: str, letters: Letters, warn: Warn, count: int
) -> list[Alignment]:
    """The first `count` matrices, or all if there are fewer."""
    alignments: list[Alignment] = []
    taxa: list[str] = []
    settings: dict[str, str] = {}
    for command in commands(text, source):
        if command.keyword == "taxlabels":
            taxa = command.words
        elif command.block in _BLOCKS and command.keyword in ("dimensions", "format"):
            settings |= _settings(command.words)
        elif command.block in _BLOCKS and command.keyword == "matrix":
            if len(alignments) == count:
                place = at_offset(source, text, command.start)
                warn(f"{place}: this matrix was not read. Set ndata to include it.")
                break
            alignments.append(_read_matrix(command, settings, taxa, text, source, letters, warn))
            settings = {}
    if not alignments:
        raise InputError(
            f"{source}: this NEXUS file has no MATRIX in a DATA or CHARACTERS block. "
            "Check that it is the alignment, and that each command ends in ';'."
        )
    return alignments


def _settings(words: list[str]) -> dict[str, str]:
    """The `key=value` pairs of a command. A key on its own has the value `yes`."""
    settings = {}
    remaining = [word.lower() for word in reversed(words)]
    while remaining:
        key = remaining.pop()
        settings[key] = "yes"
        if len(remaining) >= 2 and remaining[-1] == "=":
            remaining.pop()
            settings[key] = remaining.pop()
    return settings


def _read_matrix(
    command: Command,
    settings: dict[str, str],
    taxa: list[str],
    text: str,
    source: str,
    letters: Letters,
    warn: Warn,
) -> Alignment:
    line_offset = text.count("\n", 0, command.start)
    place = at_line(source, line_offset)
    if settings.get("datatype") == "protein" and letters is DNA:
        raise protein_error(source)
    if settings.get("transpose", "no") != "no":
        raise InputError(f"{place}: a transposed matrix is not read. Save it with a row per taxon.")
    declared = settings.get("ntax", str(len(taxa) or "")), settings.get("nchar", "")
    if not all(map(is_count, declared)):
        raise InputError(f"{place}: put 'DIMENSIONS NTAX=... NCHAR=...;' before the matrix.")
    n_sequences, length = map(int, declared)
    check_alignment_size(place, n_sequences, length)

    labelled = "nolabels" not in settings and settings.get("labels") != "no"
    if not labelled and len(taxa) != n_sequences:
        raise InputError(f"{place}: a matrix without labels needs {n_sequences} TAXLABELS.")
    rules: list[NameRule] = [_nexus_name, name_to_two_spaces] if labelled else [no_name]
    lines = command.body.split("\n")
    interleaved = settings.get("interleave", "no") != "no"
    matrix = Matrix(
        source,
        lines,
        0,
        n_sequences,
        length,
        interleaved,
        letters,
        _base_reader(settings, letters),
        line_offset,
    )
    rows = read_rows(matrix, rules, warn)
    for index in range(rows.end, len(lines)):
        if lines[index].strip().lower() not in ("", "end"):  # HyPhy leaves out the semicolon
            raise InputError(
                f"{at_line(source, line_offset + index)}: the matrix goes on with "
                f"{excerpt(lines[index])} after {n_sequences} sequences of {length} columns. "
                "Correct NTAX or NCHAR."
            )
    names = rows.names if labelled else taxa
    return Alignment(
        source, tuple(names), character_matrix(source, names, rows.sequences, letters, warn)
    )


def _nexus_name(line: str, letters: Letters) -> tuple[str, str]:
    if match := _QUOTED_NAME.match(line):
        return unquoted(match[1]), line[match.end() :]
    return name_to_first_space(line, letters)


def _base_reader(settings: dict[str, str], letters: Letters) -> Callable[[str], bytes]:
    """`letters.read` for a matrix that may have symbols of its own, and sets such as {AG}."""
    own_symbols = {
        ord(spelling): usual
        for key, usual in _SYMBOLS.items()
        if len(symbol := settings.get(key, usual)) == 1
        and symbol not in (usual, letters.unknown.lower())
        for spelling in (symbol + symbol.upper())
    }

    def read(text: str) -> bytes:
        if "{" in text or "(" in text:
            text = (
                _STATE_SET.sub(_ambiguity_code, text)
                if letters is DNA
                else _RESIDUE_SET.sub(letters.unknown, text)
            )
        return letters.read(text.translate(own_symbols) if own_symbols else text)

    return read


def _ambiguity_code(state_set: re.Match[str]) -> str:
    bases = set(state_set[1].upper().replace("U", "T")) - set(" ,")
    codes = (code for code, meaning in MEANINGS.items() if code.isalpha() and set(meaning) == bases)
    return next(codes, state_set[0])
