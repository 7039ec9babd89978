"""PAML's alignment format, which includes PHYLIP's."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from .alignment import Alignment
from .bases import DNA, Letters, character_matrix
from .errors import InputError
from .limits import MAX_PARTITIONS, check_alignment_size, check_limit
from .messages import Warn, at_line, counted, excerpt
from .row_names import (
    ends_in_bases,
    name_in_ten_columns,
    name_to_first_space,
    name_to_last_space,
    name_to_two_spaces,
    spells_bases,
)
from .rows import Matrix, read_rows
from .text import is_comment, is_count

_NAME_RULES = (name_to_two_spaces, name_to_first_space, name_in_ten_columns, name_to_last_space)


class _Header(NamedTuple):
    n_sequences: int
    length: int
    options: str


def is_header(line: str) -> bool:
    words = line.split(None, 2)
    return len(words) >= 2 and is_count(words[0]) and is_count(words[1].rstrip("ISGCPisgcp"))


def read_phylip(
    text: str, source: str, letters: Letters, warn: Warn, count: int
) -> list[Alignment]:
    """The first `count` data sets, or all if there are fewer."""
    lines = text.split("\n")
    alignments: list[Alignment] = []
    index = _skip_comments(lines, 0)
    while len(alignments) < count and index < len(lines) and is_header(lines[index]):
        alignment, index = _read_data_set(lines, index, source, letters, warn)
        alignments.append(alignment)
        index = _skip_comments(lines, index)
    if len(alignments) == count and index < len(lines):
        _warn_of_unread_data(lines, index, source, letters, warn)
    return alignments


def _skip_comments(lines: Sequence[str], index: int) -> int:
    while index < len(lines) and is_comment(lines[index]):
        index += 1
    return index


def _warn_of_unread_data(
    lines: Sequence[str], index: int, source: str, letters: Letters, warn: Warn
) -> None:
    place = at_line(source, index)
    if is_header(lines[index]):
        warn(f"{place}: another data set starts here and was not read. Set ndata to include it.")
    elif not _is_nameless_bases(lines[index], letters) and any(
        ends_in_bases(line, letters) and line.strip("-. ") for line in lines[index : index + 2]
    ):
        warn(
            f"{place}: what follows looks like more sequences, which were not read. "
            "Check the number of sequences in the header."
        )


def _is_nameless_bases(line: str, letters: Letters) -> bool:
    """Whether a line continues a sequence. It may end in a position number."""
    run = "".join(line.rstrip("0123456789 ").split())
    return spells_bases(run, letters) and (letters is DNA or len(run) >= letters.shortest_run)


def _check_leftover_bases(matrix: Matrix, end: int, warn: Warn) -> None:
    """Whole blocks may lie beyond the declared length, but an odd line means that rows slipped."""
    lines, letters = matrix.lines, matrix.letters
    data_set = takewhile(lambda index: not is_header(lines[index]), range(end, len(lines)))
    following = (index for index in data_set if letters.read(lines[index]))
    leftover = list(takewhile(lambda index: _is_nameless_bases(lines[index], letters), following))
    if not leftover:
        return
    first, last_row = letters.read(lines[leftover[0]]), letters.read(lines[end - 1])
    if not first.strip(b"-.?") and len(first) != len(last_row):  # a line that sets off notes
        return
    place = at_line(matrix.source, leftover[0])
    problem = f"{place}: there are more {letters.unit}s after the declared {matrix.length} columns"
    if len(leftover) % matrix.n_sequences:
        raise InputError(f"{problem}, but not for every sequence. Look for a repeated line.")
    warn(f"{problem}. They were left out.")


def _read_data_set(
    lines: Sequence[str], index: int, source: str, letters: Letters, warn: Warn
) -> tuple[Alignment, int]:
    header = _read_header(lines[index], at_line(source, index))
    index += 1
    partitions = None
    if "G" in header.options and "C" not in header.options:
        partitions, index = _read_partitions(lines, index, header.length, source)
    matrix = Matrix(
        source,
        lines,
        index,
        header.n_sequences,
        header.length,
        "I" in header.options,
        letters,
        letters.read,
    )
    rows = read_rows(matrix, _NAME_RULES, warn)
    _check_leftover_bases(matrix, rows.end, warn)
    characters = character_matrix(source, rows.names, rows.sequences, letters, warn)
    alignment = Alignment(source, tuple(rows.names), characters, partitions, "C" in header.options)
    if "P" in header.options:
        return _expand_patterns(alignment, lines, rows.end)
    return alignment, rows.end


def _read_header(line: str, place: str) -> _Header:
    for comment_sign in "[*#/":
        line = line.partition(comment_sign)[0]
    n_sequences, rest = line.split(None, 1)
    options = rest.lstrip("0123456789")
    header = _Header(
        int(n_sequences),
        int(rest.removesuffix(options)),
        "".join(filter(str.isalnum, options.upper())),
    )
    if header.options.strip("ISGCP"):
        raise InputError(
            f"{place}: the header ends in {excerpt(options)}. After the number of sequences and "
            "their length, it may hold only the options I, S, G, GC and P."
        )
    check_alignment_size(place, header.n_sequences, header.length)
    return header


def _read_partitions(
    lines: Sequence[str], index: int, length: int, source: str
) -> tuple[np.ndarray, int]:
    """Option G: each site's partition, and the index of the line after the definition."""
    index = min(_skip_comments(lines, index), len(lines) - 1)
    place = at_line(source, index)
    definition = lines[index].strip()
    count, *first_lengths = definition[1:].split() or [""]
    if not definition.startswith(("G", "g")) or not is_count(count) or int(count) < 1:
        raise InputError(
            f"{place}: the header has option G, so a line such as 'G 2 100 50' (the number of "
            f"partitions, then their lengths) must follow, not {excerpt(definition)}."
        )
    n_partitions = int(count)
    check_limit(place, n_partitions, MAX_PARTITIONS, "partitions")
    index += 1

    if first_lengths and is_count(first_lengths[0]):
        words = first_lengths
        while len(words) < n_partitions and index < len(lines):
            words += lines[index].split()
            index += 1
        sizes = [int(word) for word in words[:n_partitions] if is_count(word)]
        if len(sizes) < n_partitions or length not in (sum(sizes), 3 * sum(sizes)):
            raise InputError(
                f"{place}: expected {counted(n_partitions, 'partition length')} adding up to the "
                f"number of sites ({_site_counts(length)}), but found {len(sizes)} adding up to "
                f"{sum(sizes)}."
            )
        partitions = np.repeat(np.arange(n_partitions), sizes)
    else:
        split = _digits if n_partitions <= 9 else str.split
        marks, index = _number_per_site(lines, index, length, split, place, "partition marks")
        if ((marks < 1) | (marks > n_partitions) | (marks != marks.round())).any():
            raise InputError(f"{place}: each partition mark must be from 1 to {n_partitions}.")
        partitions = marks.astype(np.intp) - 1

    n_sites = np.bincount(partitions, minlength=n_partitions)
    if not n_sites.all():
        raise InputError(f"{place}: partition {n_sites.argmin() + 1} has no sites. Remove it.")
    return partitions, index


def _digits(line: str) -> list[str]:
    """Marks of one digit need nothing between them, and may have any punctuation."""
    return list(filter(str.isalnum, line))


def _site_counts(length: int) -> str:
    return f"{length}" if length % 3 else f"{length // 3} codons or {length} nucleotides"


def _number_per_site(
    lines: Sequence[str],
    index: int,
    length: int,
    split: Callable[[str], list[str]],
    place: str,
    things: str,
) -> tuple[np.ndarray, int]:
    """A number for each nucleotide, or failing that each codon, and the next line's index."""
    numbers: list[float] = []
    codons_end = None
    while len(numbers) < length and index < len(lines):
        try:
            numbers += [float(word) for word in split(lines[index])]
        except ValueError:
            break
        index += 1
        if codons_end is None and 3 * len(numbers) == length:
            codons_end = index
    if len(numbers) == length:
        return np.array(numbers), index
    if codons_end is not None:
        return np.array(numbers[: length // 3]), codons_end
    raise InputError(
        f"{place}: found {len(numbers)} {things}, but each site needs one ({_site_counts(length)})."
    )


def _expand_patterns(
    patterns: Alignment, lines: Sequence[str], index: int
) -> tuple[Alignment, int]:
    """Option P: repeat each column as often as the counts after the sequences say."""
    n_sequences, length = patterns.characters.shape
    place = at_line(patterns.source, min(_skip_comments(lines, index), len(lines) - 1))
    counts, index = _number_per_site(lines, index, length, str.split, place, "pattern counts")
    unusable = ~np.isfinite(counts) | (counts < 0) | (counts != np.floor(counts))
    if unusable.any():
        raise InputError(
            f"{place}: pattern {unusable.argmax() + 1} has the count {counts[unusable][0]:g}. "
            "Option P needs whole numbers of sites, not frequencies."
        )
    width = length // len(counts)
    check_alignment_size(place, n_sequences, width * int(counts.clip(max=1e15).sum()))
    sites = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
    characters = patterns.characters.reshape(n_sequences, -1, width).take(sites, axis=1)
    partitions = patterns.partitions
    if partitions is not None:
        if len(partitions) != len(counts):
            raise InputError(f"{place}: options G and P must both count codons, or both bases.")
        partitions = partitions[sites]
    expanded = characters.reshape(n_sequences, -1)
    return patterns._replace(characters=expanded, partitions=partitions), index
