"""Alignments of amino acids, as given or by translation."""

import numpy as np

from .alignment import Alignment
from .errors import InputError
from .genetic_code import AMINO_ACIDS, GeneticCode
from .messages import Warn, counted, quoted
from .triplets import distinct_triplets, to_triplets

_SAMPLE = 100_000  # columns
_MANY_STOPS = 0.02  # of all codons; a wrong reading frame gives about twice as many


def is_plainly_dna(alignment: Alignment) -> bool:
    """Of one that was read as protein. N says nothing, and U has become X."""
    counts = sum(np.bincount(row[:_SAMPLE], minlength=256) for row in alignment.characters)
    bases, all_letters = (
        np.take(counts, list(letters.encode()))
        for letters in ("ACGT", AMINO_ACIDS.replace("N", ""))
    )
    return bool(np.count_nonzero(bases) >= 3 and bases.sum() > 0.9 * all_letters.sum())


def translated(alignment: Alignment, code: GeneticCode, clean: bool, warn: Warn) -> Alignment:
    """A stop, or a codon of unclear meaning, becomes a gap; with `clean`, any incomplete codon."""
    source, length = alignment.source, alignment.characters.shape[1]
    partitions = alignment.partitions
    if length % 3 or (partitions is not None and 3 * len(partitions) != length):
        raise InputError(
            f"{source}: seqtype = 3 translates codons, so the {length} columns must be a multiple "
            "of 3, and any partitions must count codons."
        )
    numbers = to_triplets(alignment.characters)
    triplets = distinct_triplets(numbers)
    meanings = triplets.compatible(code) @ np.eye(len(AMINO_ACIDS))[code.amino_acid_numbers] > 0
    is_clear = (meanings.sum(axis=1) == 1) & (triplets.are_plain | (not clean))
    spelt = np.frombuffer(f"{AMINO_ACIDS}-".encode(), np.uint8)
    letters = spelt[np.where(is_clear, meanings.argmax(axis=1), -1)]
    if triplets.are_stops(code).any():
        _report_stops(alignment, triplets.spread(triplets.are_stops(code), numbers), code, warn)
    return alignment._replace(characters=triplets.spread(letters, numbers), is_coding=False)


def _report_stops(alignment: Alignment, is_stop: np.ndarray, code: GeneticCode, warn: Warn) -> None:
    """Those in the last column are expected."""
    rows, sites = np.nonzero(is_stop[:, :-1])
    if not len(rows):
        return
    problem = (
        f"{alignment.source}: there are {counted(len(rows), 'stop codon')} under the {code.name} "
        f"code, the first at codon {sites[0] + 1} of {quoted(alignment.names[rows[0]])}."
    ).replace("there are 1 ", "there is 1 ")
    if len(rows) > _MANY_STOPS * is_stop.size and len(set(sites.tolist())) > 5:
        raise InputError(f"{problem} Check icode and the reading frame.")
    warn(f"{problem} Stops are read as gaps. Check icode and the reading frame.")
