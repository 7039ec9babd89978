"""Turning aligned nucleotides into the codons that are analysed."""

from collections.abc import Sequence

import numpy as np

from .alignment import Alignment, CodonAlignment, renumbered
from .errors import InputError
from .genetic_code import GeneticCode
from .messages import Warn, listed_names
from .triplets import UNKNOWN, Triplets, distinct_triplets, to_triplets
lazy from .stop_codons import check_stop_codons


class _NoSitesError(InputError):
    """Every column is incomplete."""


def to_codons(alignment: Alignment, code: GeneticCode, clean: bool, warn: Warn) -> CodonAlignment:
    """Mask the columns that hold a stop codon and, if `clean`, drop all incomplete columns."""
    try:
        return _codons(alignment, code, clean, warn)
    except _NoSitesError as error:
        raise InputError(f"{error} Or set cleandata = 0.") from None


def complete_codons(alignment: Alignment, code: GeneticCode, warn: Warn) -> CodonAlignment:
    """For pairs, which drop incomplete columns whatever cleandata says."""
    return _codons(alignment, code, True, warn)


def _codons(alignment: Alignment, code: GeneticCode, clean: bool, warn: Warn) -> CodonAlignment:
    _check_length(alignment)
    source, names = alignment.source, alignment.names
    numbers = to_triplets(alignment.characters)
    triplets = distinct_triplets(numbers)

    masked = np.zeros(numbers.shape[1], dtype=bool)
    if triplets.are_stops(code).any():
        masked = check_stop_codons(alignment, numbers, triplets, code, warn)
        numbers[:, masked] = UNKNOWN
        triplets = distinct_triplets(numbers)
    if not triplets.are_plain.all():
        _check_content(source, names, numbers, triplets, clean, warn)

    columns = np.arange(numbers.shape[1])
    before_cleaning = None
    if clean and not triplets.are_plain.all():
        columns = np.flatnonzero(triplets.spread(triplets.are_plain, numbers).all(axis=0))
        if not len(columns):
            raise _NoSitesError(
                f"{source}: dropping incomplete columns leaves no sites, because every codon "
                "column has a gap, an ambiguous base or a stop in some sequence. Remove the "
                "gappiest sequences."
            )
        before_cleaning = alignment.characters.copy()
        before_cleaning[:, np.repeat(masked, 3)] = ord("?")
        numbers = numbers.take(columns, axis=1)
        triplets = distinct_triplets(numbers)

    compatible = triplets.compatible(code)
    states = np.where(triplets.are_plain, compatible.argmax(axis=1), -1)
    codons = triplets.spread(np.arange(len(states), dtype=np.uint16), numbers)
    return CodonAlignment(
        source,
        names,
        code,
        triplets.spellings,
        codons,
        states,
        compatible,
        triplets.base_sets,
        columns,
        before_cleaning,
        0 * columns if alignment.partitions is None else renumbered(alignment.partitions[columns]),
    )


def _check_length(alignment: Alignment) -> None:
    length = alignment.characters.shape[1]
    if length % 3:
        raise InputError(
            f"{alignment.source}: the alignment has {length} columns, which is not a multiple of "
            "3. Trim it to whole codons, starting at the first position of a codon."
        )
    if alignment.partitions is not None and 3 * len(alignment.partitions) != length:
        raise InputError(
            f"{alignment.source}: the partitions of option G count {length} nucleotides. "
            f"For a codon model they must count the {length // 3} codons."
        )


def _check_content(
    source: str,
    names: Sequence[str],
    numbers: np.ndarray,
    triplets: Triplets,
    clean: bool,
    warn: Warn,
) -> None:
    has_codon = triplets.spread(triplets.are_plain, numbers).any(axis=1)
    if has_codon.all():
        return
    if has_codon.sum() < 2:
        raise InputError(
            f"{source}: fewer than two sequences have a complete codon outside the columns with "
            "stop codons, so there is nothing to compare. Check the alignment."
        )
    empty = listed_names([names[row] for row in np.flatnonzero(~has_codon).tolist()])
    problem = f"{source}: there are only gaps or incomplete codons in {empty}"
    if clean:
        raise _NoSitesError(
            f"{problem}, so dropping incomplete columns leaves no sites. Remove such sequences."
        )
    warn(f"{problem}. The branch to such a sequence cannot be estimated.")
