"""The counts of site patterns in three or four sequences."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ...data.sites import SiteAlignment
from ...data.tree import Tree
from ...engine import _triad
from .climbs import Surface

# The kernel's two shapes, (a, b, c) and (a, b, (c, d)).
TRIAD = Tree("", 3, np.array([3, 3, 3]), np.array([0, 1, 2]), np.zeros(3, np.intp), None)
TETRAD = Tree(
    "", 4, np.array([4, 4, 4, 5, 5]), np.array([0, 1, 5, 2, 3]), np.zeros(5, np.intp), None
)


class Problem(NamedTuple):
    """Data on a tree."""

    surface: Surface
    tree: Tree
    frequencies: np.ndarray  # pooled over the sequences


def table_problem(counts: np.ndarray) -> Problem:
    pooled = sum(
        np.moveaxis(counts, axis, 0).reshape(len(counts), -1).sum(axis=1)
        for axis in range(counts.ndim)
    )
    tree = TRIAD if counts.ndim == 3 else TETRAD
    return Problem(_triad.Table(counts), tree, pooled / (counts.ndim * counts.sum()))


def count_patterns(states: np.ndarray, n_states: int) -> np.ndarray:
    """An axis for each row of `states`. Sites where any row has -1 are left out."""
    shape = (n_states,) * len(states)
    complete = states[:, states.min(axis=0) >= 0]
    flat = np.ravel_multi_index(tuple(complete), shape)
    return np.bincount(flat, minlength=n_states ** len(states)).reshape(shape)


def without_absent(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table of only those states that occur, and which they are.

    Any other would give every matrix an empty column, and so fail check 1 for no reason.
    """
    present = np.flatnonzero(np.bincount(np.concatenate(counts.nonzero()), minlength=1))
    return counts[np.ix_(*[present] * counts.ndim)], present


def n_variable(counts: np.ndarray) -> int:
    return int(counts.sum() - counts[(np.arange(len(counts)),) * counts.ndim].sum())


def pattern_probabilities(root: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Of a triad."""
    return np.einsum("r,ra,rb,rc->abc", root, *matrices)


def draw_counts(probabilities: np.ndarray, n_sites: int, random: np.random.Generator) -> np.ndarray:
    flat = probabilities.ravel()
    return random.multinomial(n_sites, flat / flat.sum()).reshape(probabilities.shape)


def read_states(alignment: SiteAlignment, kind: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """(n_sequences, n_sites) with -1 for a gap or an ambiguity, and the names of the states."""
    states, bases = alignment.states, alignment.alphabet.states
    if kind == "nucleotides":
        return states, tuple(bases)
    # Pairs are framed on the user's columns, so a column that was cleaned away shifts no other.
    columns = alignment.columns
    is_chosen = np.bincount(columns % 3, minlength=3) > 0
    ranks = columns // 3 * is_chosen.sum() + (is_chosen.cumsum() - 1)[columns % 3]
    firsts = np.flatnonzero((ranks[:-1] % 2 == 0) & (np.diff(columns) == 1))
    left, right = states[:, firsts], states[:, firsts + 1]
    pairs = np.where((left < 0) | (right < 0), -1, len(bases) * left + right)
    return pairs, tuple(map("".join, product(bases, repeat=2)))
