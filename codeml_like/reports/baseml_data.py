"""The parts of baseml's output that describe the alignment. All but distances suit any alphabet."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..analyses.distances import Distances
from ..analyses.site_summary import SiteSummary, homogeneity
from ..data.sites import NUCLEOTIDES, SiteAlignment
from ..engine.patterns import Patterns
from .paml_data import distance_matrix
from .paml_listing import PATTERNS_HEADING, pattern_counts, sequence_lines, sequence_listing
from .text import row

_GROUP = 10
_UNDEFINED = 9.0  # what baseml prints for a distance that has no value
_NO_KAPPA = -1.0


def spellings(alignment: SiteAlignment) -> np.ndarray:
    """Each code in ASCII."""
    return np.frombuffer(alignment.alphabet.symbols.encode(), dtype=np.uint8)


def alignment_listing(summary: SiteSummary, verbose: int) -> Iterator[str]:
    alignment = summary.alignment
    names, rows = alignment.names, map(spellings(alignment).take, alignment.codes)
    yield from sequence_listing(names, rows, alignment.n_sites, alignment.before_cleaning, _GROUP)
    yield from pattern_listing(summary, verbose)


def pattern_listing(summary: SiteSummary, verbose: int) -> Iterator[str]:
    yield f"\n{PATTERNS_HEADING}\n"
    yield from _pattern_table(summary.alignment, summary.patterns, summary.n_patterns, verbose)


def merged_listing(alignment: SiteAlignment, merged: Patterns, verbose: int) -> Iterator[str]:
    yield f"\n\n{PATTERNS_HEADING}"
    yield from _pattern_table(alignment, merged, [merged.n_patterns], verbose)
    if verbose > 1:
        yield "\n**** Alignment mutated for JC69-like models ****\n\n"
        rows = (spellings(alignment).take(codes[merged.of_site]) for codes in merged.codes)
        yield f"{len(alignment.names):6d} {alignment.n_sites:6d}\n\n"
        yield from sequence_lines(alignment.names, rows, _GROUP)


def _pattern_table(
    alignment: SiteAlignment, patterns: Patterns, sizes: Sequence[int], verbose: int
) -> Iterator[str]:
    yield f"{len(alignment.names):10d} {patterns.n_patterns:10d}  P"
    yield f" G\nG {len(sizes)}  {row(' %6d', sizes)}\n\n" if len(sizes) > 1 else "\n\n"
    rows = map(spellings(alignment).take, patterns.codes)
    yield from sequence_lines(alignment.names, rows, _GROUP)
    yield "\n\n\n"
    yield from pattern_counts(patterns, verbose)


def frequency_block(summary: SiteSummary, saturated_log_likelihood: float) -> Iterator[str]:
    alignment, frequencies = summary.alignment, summary.frequencies
    states, is_clean = alignment.alphabet.states, alignment.is_clean
    is_partitioned = len(summary.n_patterns) > 1
    has_gc = states == NUCLEOTIDES.states and not is_partitioned
    sizes = np.bincount(alignment.partitions).tolist()
    yield "\nFrequencies.."
    for index, by_sequence in enumerate(frequencies.by_sequence):
        if is_partitioned:
            yield f"\n\nGene {index + 1:2d} (len {sizes[index]:4d})"
        yield f"\n{'':30}{row('%7s', list(states))}"
        for name, own in zip(alignment.names, by_sequence, strict=True):
            yield f"\n{name:<30}{row('%8.5f', own)}" + f" GC = {own[1] + own[3]:5.3f}" * has_gc
        if is_partitioned:
            yield f"\n\n{'Mean':<30}{row('%7.4f', frequencies.by_partition[index])}"
        yield "\n\nHomogeneity statistic: X2 = %.5f G = %.5f " % homogeneity(by_sequence)
    yield f"\n\n{'Average':<30}{row('%8.5f', frequencies.pooled)}\n"
    if not is_clean:
        yield "(Ambiguity characters are used to calculate freqs.)\n\n"
    n_constant = summary.n_constant
    yield f"\n# constant sites: {n_constant:6d} ({100 * n_constant / alignment.n_sites:.2f}%)"
    if is_clean and not is_partitioned:
        yield f"\nln Lmax (unconstrained) = {saturated_log_likelihood:.6f}\n"


def distance_table(
    alignment: SiteAlignment, rows: Sequence[Distances], formula: str, shape: float
) -> Iterator[str]:
    yield f"\nDistances:{formula:>5}{'' if rows[0].kappas is None else ' (kappa) '}"
    yield f" (alpha set at {shape:.2f})\nThis matrix is not used in later m.l. analysis.\n\n"
    if not alignment.is_clean:
        yield "(Pairwise deletion.)\n"
    for name, (distances, kappas) in zip(alignment.names, rows, strict=True):
        cells = np.nan_to_num(distances, nan=_UNDEFINED)
        if kappas is not None:
            cells = np.column_stack([cells, np.nan_to_num(kappas, nan=_NO_KAPPA)])
        yield f"{name:<15}  {row(' %9.6f' if kappas is None else ' %9.6f (%7.4f)', cells)}\n"


def distance_file(alignment: SiteAlignment, rows: Sequence[Distances]) -> Iterator[str]:
    cells = (np.nan_to_num(own.distances, nan=_UNDEFINED) for own in rows)
    return distance_matrix([f"{name:<15} " for name in alignment.names], 17, cells, 6)
