"""dN and dS by counting (Nei & Gojobori 1986), with codeml's treatment of stop codons."""

from functools import cache
from itertools import permutations

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.genetic_code import STOP, GeneticCode, genetic_code
from ..engine import _counting
from ..engine.patterns import Patterns
from ..engine.workspace import Workspace
from .results import CountedDistances

_POSITIONS = (0b110000, 0b001100, 0b000011)  # the bits of a codon's number
_LONG_ROW = 100_000  # comparisons of codons; with fewer, a row is not worth handing to a thread


def counted_distances(
    alignment: CodonAlignment, patterns: Patterns, workspace: Workspace | None = None
) -> list[CountedDistances]:
    """One row per sequence. Each pair uses the sites where both codons are complete."""
    table = padded_table(alignment.code.number)
    states = (alignment.states % len(table)).astype(np.uint16)
    codes = np.ascontiguousarray(states[patterns.codes])

    def row(sequence: int) -> CountedDistances:
        sums = _counting.pair_sums(codes, patterns.counts, table, sequence).T
        n_codons, neighbours, differences = sums[0], sums[1:3], sums[3:]
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = neighbours / neighbours.sum(axis=0)
            remaining = 1 - 4 / 3 * differences / (3 * n_codons * shares)
            ds, dn = np.where(remaining > 1e-12, np.abs(0.75 * np.log(remaining)), np.nan)
        return CountedDistances(dn, ds, shares[0].copy())

    later = range(1, len(codes))
    rows = workspace.map(row, later) if workspace and codes.size > _LONG_ROW else map(row, later)
    return [CountedDistances(*np.empty((3, 0))), *rows]


@cache
def padded_table(code_number: int) -> np.ndarray:
    """Incomplete codons all take the last row and column, which add nothing."""
    return np.pad(pair_table(genetic_code(code_number)), ((0, 1), (0, 1), (0, 0)))


def pair_table(code: GeneticCode) -> np.ndarray:
    """For two sense codons: 1; their synonymous and nonsynonymous neighbours; and differences."""
    letters = np.frombuffer(code.translation.encode(), dtype=np.uint8)
    is_sense = letters != ord(STOP)
    start, end = np.broadcast_arrays(code.sense[:, None], code.sense)
    n_differences = (code.bases[:, None] != code.bases).sum(axis=2)

    n_paths, synonymous_steps = np.zeros((2, *start.shape))
    for order in permutations(_POSITIONS):
        here, is_open, steps = start, True, 0
        for bits in order:
            there = here & ~bits | end & bits
            is_open = is_open & is_sense[there]
            steps = steps + ((there != here) & (letters[there] == letters[here]))
            here = there
        n_paths += is_open
        synonymous_steps += is_open * steps
    synonymous = np.where(n_paths, synonymous_steps / np.maximum(n_paths, 1), n_differences - 2)

    same = code.amino_acids[:, None] == code.amino_acids
    neighbours = [((n_differences == 1) & kind).sum(axis=1) for kind in (same, ~same)]
    both = [count[:, None] + count for count in neighbours]
    return np.stack([np.ones(start.shape), *both, synonymous, n_differences - synonymous], axis=2)
