"""The distinct columns of an alignment."""

from typing import NamedTuple

import numpy as np


class Patterns(NamedTuple):
    """Columns as the engine sees them: codes, each standing for a set of observable states."""

    codes: np.ndarray  # (n_tips, n_patterns) uint16
    compatible: np.ndarray  # (n_codes, n_observable) bool
    counts: np.ndarray  # (n_patterns,) float
    of_site: np.ndarray  # (n_sites,), each site's pattern
    merge_subtrees: bool

    @property
    def n_patterns(self) -> int:
        return len(self.counts)


def find_patterns(
    codes: np.ndarray, compatible: np.ndarray, compression: str = "subtree"
) -> Patterns:
    """Merge equal columns, unless `compression` is "none". Merged patterns are in sorted order."""
    if compression == "none":
        n_sites = codes.shape[1]
        return Patterns(codes, compatible, np.ones(n_sites), np.arange(n_sites), False)
    first_sites, of_site = distinct_columns(codes)
    counts = np.bincount(of_site).astype(float)
    distinct = codes.take(first_sites, axis=1)
    return Patterns(distinct, compatible, counts, of_site, compression == "subtree")


def partition_patterns(
    codes: np.ndarray, compatible: np.ndarray, partitions: np.ndarray
) -> Patterns:
    """The distinct columns of each partition in turn."""
    if not partitions.any():
        return find_patterns(codes, compatible)
    first_sites, of_site = distinct_columns(np.vstack([partitions.astype(np.uint16), codes]))
    return Patterns(codes[:, first_sites], compatible, np.bincount(of_site) * 1.0, of_site, True)


def partition_sizes(patterns: Patterns, partitions: np.ndarray) -> list[int]:
    """How many of `partition_patterns` each partition has."""
    of_pattern = np.empty(patterns.n_patterns, dtype=np.intp)
    of_pattern[patterns.of_site] = partitions
    return np.bincount(of_pattern).tolist()


def distinct_columns(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the distinct columns in sorted order, one site of each; and each site's rank in them."""
    order, columns = _sorted_columns(codes.astype(np.uint16, copy=False))
    is_new = np.concatenate([[True], columns[1:] != columns[:-1]])
    ranks = np.empty(len(order), dtype=np.intp)
    ranks[order] = np.cumsum(is_new) - 1
    return order[is_new], ranks


def _sorted_columns(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stable order of the columns, and in that order one item that stands for each."""
    n_tips, n_sites = codes.shape
    code_bits, site_bits = int(codes.max(initial=0)).bit_length(), n_sites.bit_length()
    if n_tips * code_bits + site_bits < 64:
        # A short column fits in one integer with its site, and those sort ten times faster.
        keys = np.arange(n_sites, dtype=np.int64)
        for place, row in enumerate(codes[::-1]):
            keys |= row.astype(np.int64) << (site_bits + place * code_bits)
        keys.sort()
        return keys & ((1 << site_bits) - 1), keys >> site_bits
    columns = np.ascontiguousarray(codes.T, dtype=">u2").view(f"S{n_tips * 2}")[:, 0]
    order = np.argsort(columns, kind="stable")
    return order, columns[order]
