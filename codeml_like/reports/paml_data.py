"""The parts of PAML's output that describe the alignment."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from ..analyses.results import CountedDistances
from ..data.alignment import CodonAlignment
from ..data.genetic_code import AMINO_ACID_NAMES, AMINO_ACIDS, BASES, CODONS, STOP
from ..engine import _formatting
from ..engine.patterns import Patterns, partition_sizes
from .long_tables import long_table
from .paml_listing import PATTERNS_HEADING, pattern_counts, sequence_lines, sequence_listing
from .text import row

_THREE_LETTERS = dict(zip(AMINO_ACIDS + STOP, [*AMINO_ACID_NAMES, "***"], strict=True))
_SEQUENCES_PER_TABLE = 6
_TABLE_ORDER = np.arange(64).reshape(4, 4, 4).swapaxes(1, 2).reshape(16, 4)
_HAS_BASE = np.array([[own == base for own in codon for base in BASES] for codon in CODONS], int)
_POSITION_TABLE = "".join(
    f"{label:<12}    T:%7.5f    C:%7.5f    A:%7.5f    G:%7.5f\n"
    for label in ("position  1:", "position  2:", "position  3:", "Average")
)


def letters(alignment: CodonAlignment, codons: np.ndarray) -> np.ndarray:
    """Codes as ASCII, with one more axis for the three positions."""
    spelt = np.frombuffer("".join(alignment.spellings).encode(), dtype=np.uint8)
    return spelt.reshape(-1, 3).take(codons, axis=0)


def alignment_listing(alignment: CodonAlignment, patterns: Patterns, verbose: int) -> Iterator[str]:
    names, length = alignment.names, 3 * alignment.n_sites
    rows: Iterable[np.ndarray] = (letters(alignment, codons) for codons in alignment.codons)
    yield from sequence_listing(names, rows, length, alignment.before_cleaning, 3)

    yield f"\n{PATTERNS_HEADING}\n{len(names):10d} {3 * patterns.n_patterns:10d}  P"
    sizes = partition_sizes(patterns, alignment.partitions)
    yield f" G\nG {len(sizes)} {row(' %7d', sizes)}\n\n" if len(sizes) > 1 else "\n\n"
    rows = (letters(alignment, codons) for codons in patterns.codes)
    if alignment.is_clean:
        first = letters(alignment, patterns.codes[0])
        dot = np.uint8(ord("."))
        rows = (np.where(r == first, dot, r) if i else r for i, r in enumerate(rows))
    yield from sequence_lines(names, rows, 3, lead=not alignment.is_clean)
    yield "\n" if alignment.is_clean else "\n\n\n"
    yield from pattern_counts(patterns, verbose)


def gene_file(alignment: CodonAlignment) -> Iterator[str]:
    rows = (letters(alignment, codons) for codons in alignment.codons)
    yield f"{len(alignment.names):8d}{3 * alignment.n_sites:8d}\n"
    yield from sequence_lines(alignment.names, rows, 3)


def codon_counts(alignment: CodonAlignment) -> np.ndarray:
    """(n_sequences, 64), of the complete codons."""
    number = np.where(alignment.states >= 0, alignment.code.sense[alignment.states], 64)
    return np.array([np.bincount(number.take(own), minlength=65)[:64] for own in alignment.codons])


def position_frequencies(counts: np.ndarray) -> np.ndarray:
    """(..., 3, 4) from (..., 64) codon counts; zeros where there are no codons."""
    sums = counts.dot(_HAS_BASE).reshape(*counts.shape[:-1], 3, 4)
    return sums / np.maximum(sums.sum(axis=-1, keepdims=True), 1)


def code_table(translation: str, counts: np.ndarray, is_sum: bool) -> str:
    """The 64 codons in 16 rows of 4, each with a count per sequence."""
    cells = counts.T.take(_TABLE_ORDER, axis=0).ravel().tolist()
    return _code_table_form(translation, len(counts), is_sum) % tuple(cells)


@cache
def _code_table_form(translation: str, n_counts: int, is_sum: bool) -> str:
    form = "%8d" if is_sum else " %3d"
    width = (20 if is_sum else 10 + 4 * n_counts) * 4 - 2
    lines = ["-" * width]
    for line, codons in enumerate(_TABLE_ORDER.tolist()):
        cells = []
        for codon in codons:
            letter = translation[codon]
            label = _THREE_LETTERS[letter] + (f" {letter}" if is_sum else "")
            if line % 4 and translation[codon - 1] == letter:
                label = " " * len(label)
            cells.append(f"{label} {CODONS[codon]}" + form * n_counts)
        lines.append(" | ".join(cells))
        if line % 4 == 3:
            lines.append("-" * width)
    return "\n".join(lines) + "\n"


def code_tables(translation: str, counts: np.ndarray) -> Iterator[str]:
    """A few sequences or genes to each."""
    for start in range(0, len(counts), _SEQUENCES_PER_TABLE):
        yield code_table(translation, counts[start : start + _SEQUENCES_PER_TABLE], False) + "\n"


def _position_table(frequencies: np.ndarray) -> str:
    first, second, third = frequencies.tolist()
    means = [(a + b + c) / 3 for a, b, c in zip(first, second, third, strict=True)]
    return _POSITION_TABLE % (*first, *second, *third, *means)


def usage_tables(alignment: CodonAlignment, counts: np.ndarray) -> Iterator[str]:
    translation = alignment.code.translation
    yield "\nCodon usage in sequences\n"
    yield from code_tables(translation, counts)
    yield "Codon position x base (3x4) table for each sequence.\n\n"
    total = counts.sum(axis=0, keepdims=True)
    *by_sequence, overall = position_frequencies(np.concatenate([counts, total]))
    for index, frequencies in enumerate(by_sequence):
        yield f"#{index + 1}: {alignment.names[index]:<15}\n{_position_table(frequencies)}\n"
    if alignment.n_partitions > 1:
        by_gene = np.array([codon_counts(gene).sum(axis=0) for gene in alignment.genes()])
        yield "Codon usage in genes\n"
        yield from code_tables(translation, by_gene)
        yield "Codon position x base (3x4) table for each gene.\n\n\n"
        for number, frequencies in enumerate(position_frequencies(by_gene), 1):
            yield f"Gene #{number}\n{_position_table(frequencies)}\n"
    yield "Sums of codon usage counts\n" + code_table(translation, total, True)
    if not alignment.is_clean:
        yield "\n(Ambiguity data are not used in the counts.)\n"
    yield "\n\nCodon position x base (3x4) table, overall\n\n"
    yield _position_table(overall)


def model_frequencies(alignment: CodonAlignment, frequencies: np.ndarray) -> str:
    with_stops = np.zeros(64)
    with_stops[alignment.code.sense] = frequencies
    heading = "\nCodon frequencies under model, for use in evolver (TTT TTC TTA TTG ... GGG):\n"
    return heading + row("%12.8f" * 4 + "\n", with_stops)


def counted_table(alignment: CodonAlignment, counted: Sequence[CountedDistances]) -> Iterator[str]:
    yield "\n\nNei & Gojobori 1986. dN/dS (dN, dS)\n"
    if not alignment.is_clean:
        yield "(Pairwise deletion)\n"
    yield "(Note: This matrix is not used in later ML. analysis.\n"
    yield "Use runmode = -2 for ML pairwise comparison.)\n\n"
    for name, (dn, ds, _) in zip(alignment.names, counted, strict=True):
        ratios = np.divide(dn, ds, out=np.full(len(dn), -1.0), where=(dn > 0) & (ds > 0))
        columns = ratios, np.where(dn >= 0, dn, -1), np.where(ds >= 0, ds, -1)
        yield f"{name:<20}{''.join(long_table('%7.4f (%5.4f %5.4f)', columns))}\n"


def triangle_rows(by_pair: np.ndarray, n_sequences: int) -> Iterator[np.ndarray]:
    """Each sequence against those before it, from pairs in PAML's order."""
    return (by_pair[i * (i - 1) // 2 :][:i] for i in range(n_sequences))


def distance_matrix(
    names: Sequence[str], width: int, rows: Iterable, decimals: int = 4
) -> Iterator[str]:
    yield f"{len(names):6d}\n"
    for name, distances in zip(names, rows, strict=True):
        numbers = np.ascontiguousarray(distances, float)
        cells = _formatting.format_numbers(numbers, 7, decimals, ord(" "))
        yield f"{name:<{width}} {cells}\n"


def fourfold_sites(alignment: CodonAlignment) -> Iterator[str]:
    """The third positions of columns in which all codons lie in one four-fold box."""
    translation = alignment.code.translation
    boxes = {
        CODONS[first][:2]
        for first in range(0, 64, 4)
        if len(set(translation[first : first + 4]) - {STOP}) == 1
        and STOP not in translation[first : first + 4]
    }
    prefixes = [spelling[:2] for spelling in alignment.spellings]
    box = np.array([prefixes.index(prefix) for prefix in prefixes], dtype=np.uint16)[
        alignment.codons
    ]
    is_fourfold = np.array([prefix in boxes for prefix in prefixes]) & (alignment.states >= 0)
    sites = np.flatnonzero(is_fourfold[alignment.codons[0]] & (box == box[0]).all(axis=0))
    yield f"{len(alignment.names):6d}  {len(sites):6d}\n"
    for name, codons in zip(alignment.names, alignment.codons, strict=True):
        yield f"\n{name}\n{letters(alignment, codons[sites])[:, 2].tobytes().decode()}\n"
    yield "\n\ncodons included\n" + row(" %2d", sites + 1) + "\n"
