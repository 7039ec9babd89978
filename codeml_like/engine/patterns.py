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


def distinct_columns(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the distinct columns in sorted order, one site of each; and each site's rank in them."""
    columns = np.ascontiguousarray(codes.T, dtype=">u2")
    order = np.argsort(columns.view(f"S{columns.shape[1] * 2}")[:, 0], kind="stable")
    columns = columns[order]
    is_new = np.concatenate([[True], (columns[1:] != columns[:-1]).any(axis=1)])
    ranks = np.empty(len(order), dtype=np.intp)
    ranks[order] = np.cumsum(is_new) - 1
    return order[is_new], ranks
