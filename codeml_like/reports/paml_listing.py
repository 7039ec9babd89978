"""Sequences and site patterns as all of PAML's programs list them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..analyses.results import AnyFit
from ..engine.patterns import Patterns
from .byte_tables import chunks, lines
from .long_tables import long_table
from .text import row

PATTERNS_HEADING = "Printing out site pattern counts\n\n"


def sequence_lines(
    names: Sequence[str], rows: Iterable[np.ndarray], group: int, lead: bool = False
) -> Iterator[str]:
    """Rows of ASCII codes, with a space after each whole group, or with `lead` before it."""
    for name, letters in zip(names, rows, strict=True):
        flat = letters.tobytes()
        n_groups = len(flat) // group
        spaced = bytearray(b" ") * (n_groups * (group + 1))
        for place in range(group):
            spaced[lead + place :: group + 1] = flat[place : n_groups * group : group]
        yield f"{name:<30}  {(spaced + flat[n_groups * group :]).decode()}\n"


def sequence_listing(
    names: Sequence[str],
    rows: Iterable[np.ndarray],
    length: int,
    before_cleaning: np.ndarray | None,
    group: int,
) -> Iterator[str]:
    if before_cleaning is not None:
        yield "\nBefore deleting alignment gaps\n"
        yield from sequence_listing(names, before_cleaning, before_cleaning.shape[1], None, group)
        yield f"\nAfter deleting gaps. {length} sites\n"
    yield f"{len(names):7d} {length:6d}\n\n"
    yield from sequence_lines(names, rows, group)
    yield "\n\n"


def pattern_counts(patterns: Patterns, verbose: int) -> Iterator[str]:
    n_lines, n_left = divmod(patterns.n_patterns, 15)
    form = (" %4d" * 15 + "\n") * n_lines + " %4d" * n_left + "\n"
    yield form % tuple(patterns.counts.astype(int).tolist())
    if verbose > 1:
        yield "\n\nSite-to-pattern map: " + row(" %2d", patterns.of_site + 1)
    yield "\n"


def pattern_likelihoods(
    fits: Sequence[AnyFit], patterns: Patterns, spelt: np.ndarray
) -> Iterator[str]:
    """The file lnf. `spelt` holds the bytes for each code."""
    n_sites = len(patterns.of_site)
    yield f"{fits[-1].setting.number:6d} {n_sites:6d} {patterns.n_patterns:6d}\n"
    columns = np.ascontiguousarray(patterns.codes.T)
    numbers = np.arange(patterns.n_patterns)
    for fit in fits:
        yield f"\n\n{fit.setting.number:2d}\n"
        logs = np.empty(patterns.n_patterns)
        logs[patterns.of_site] = fit.by_site
        fields = (numbers + 1, patterns.counts, logs, np.exp(logs), n_sites * np.exp(logs))
        for rows in chunks(*columns.shape):
            own = [*(field[rows] for field in fields), rows - rows[0]]
            labels = lines(spelt.take(columns[rows]))
            yield from long_table("\n%6d %6.0f %16.10f %16.12f %12.4f  %s", own, labels)
