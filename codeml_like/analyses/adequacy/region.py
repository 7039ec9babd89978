"""The patterns that lie outside a fitted model's confidence region (Nguyen et al. 2011)."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ...engine.patterns import distinct_columns
from ..results import LEVEL
from .fitted import Fitted


class Outliers(NamedTuple):
    """Patterns on one side of the region, in alphabetical order."""

    codes: np.ndarray  # (n_tips, n_patterns)
    observed: np.ndarray
    expected: np.ndarray
    n_movable: np.ndarray  # columns that each must give up, or can take
    places: np.ndarray  # among the observed patterns; their number for one that is not


class Region(NamedTuple):
    over: Outliers
    under: Outliers


def kappa_squared(df: int, n_sites: int) -> float:
    """Of Gold's simultaneous intervals."""
    return float(chdtri(df, LEVEL / (2 * n_sites)))


def outside_region(fitted: Fitted, df: int) -> Region:
    """A surplus must come down to the region's edge; a deficit may be filled to its expectation."""
    seen, n_sites = fitted.patterns, len(fitted.patterns.of_site)
    states, likely_chances = likely_patterns(fitted, 1 / n_sites)
    likely = fitted.objective.data.alignment.alphabet.state_codes[states]
    codes = np.hstack([seen.codes, likely])
    # Of a pattern that is in both lists, this keeps the observed one.
    order = distinct_columns(codes)[0]
    codes = codes[:, order]
    observed = np.append(seen.counts, 0 * likely_chances)[order].astype(np.intp)
    chances = np.append(np.exp(fitted.summit.by_pattern), likely_chances)[order]

    expected = n_sites * chances
    reach = np.sqrt(kappa_squared(df, n_sites) * expected * np.maximum(1 - chances, 0))
    # Rounding must not push out a pattern that is certain.
    upper, lower = expected + reach + 1e-9, expected - reach - 1e-9
    is_over, is_under = observed > upper, (observed < lower) | (observed == 0)

    def outliers(chosen: np.ndarray, limit: np.ndarray) -> Outliers:
        n_movable = np.abs(observed - limit.astype(np.intp))
        rows = (codes, observed, expected, n_movable, np.minimum(order, seen.n_patterns))
        return Outliers(*(row[..., chosen] for row in rows))

    return Region(outliers(is_over, upper), outliers(is_under, expected))


class _OpenNode(NamedTuple):
    """A node on the path from the root to the tip in hand. Rows are partial patterns."""

    branch: int
    above: np.ndarray  # (n_classes, n_rows, n_states), jointly with the tips outside its subtree
    below: np.ndarray  # the chance of its finished subtrees
    origins: np.ndarray  # each row's row in the node above


def likely_patterns(fitted: Fitted, least: float) -> tuple[np.ndarray, np.ndarray]:
    """All patterns with a chance above `least`, as (n_tips, n_patterns) states, and their chances.

    Tips get their states in the order of the tree. The chance of a partial pattern bounds those
    of its completions, so fewer than 1 / `least` are ever kept, and each branch is passed twice.
    """
    tree, by_branch = fitted.tree, fitted.by_branch
    children, reverse = tree.children.tolist(), by_branch.swapaxes(2, 3)
    above = fitted.at_root[:, None, :]
    path = [_OpenNode(-1, above, np.ones(above.shape), np.zeros(1, dtype=np.intp))]
    choices = []

    def absorb(rows: np.ndarray, message: np.ndarray) -> None:
        branch, above, below, origins = path[-1]
        path[-1] = _OpenNode(branch, above[:, rows], below[:, rows] * message, origins[rows])

    for branch, parent in enumerate(tree.parents.tolist()):
        while len(path) > 1 and children[path[-1].branch] != parent:
            done = path.pop()
            absorb(done.origins, done.below @ reverse[done.branch])
        above = (path[-1].above * path[-1].below) @ by_branch[branch]
        if children[branch] >= tree.n_tips:
            path.append(_OpenNode(branch, above, np.ones(above.shape), np.arange(above.shape[1])))
            continue
        joint = above.sum(axis=0)
        rows, states = np.nonzero(joint > least)
        chances = joint[rows, states]
        choices.append((children[branch], rows, states))
        absorb(rows, reverse[branch][:, states])

    patterns, kept = np.empty((tree.n_tips, len(chances)), dtype=np.intp), np.arange(len(chances))
    for tip, rows, states in reversed(choices):
        patterns[tip], kept = states[kept], rows[kept]
    return patterns, chances
