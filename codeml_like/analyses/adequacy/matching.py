"""The fewest extra substitutions that turn over-represented patterns into under-represented."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, linear_sum_assignment, linprog
from scipy.sparse import coo_array

from ...data.limits import check_limit
from ...data.sites import NUCLEOTIDES
from ...data.tree import Tree
from ...engine import _misfits
from .region import Region

MAX_PAIRS = 50_000_000  # of an over- and an under-represented pattern
# In this order the XOR of two bases is 1 for a transition, 2 for A-C or G-T and 3 for the rest.
_KLEIN = np.array(["AGCT".find(symbol) % 4 for symbol in NUCLEOTIDES.symbols], dtype=np.uint8)
_MOST_ASSIGNED = 1_000_000  # pairs of single copies


class Matching(NamedTuple):
    """Pairs of patterns, by their places among the over- and the under-represented."""

    sources: np.ndarray
    targets: np.ndarray
    copies: np.ndarray
    costs: np.ndarray  # of one copy
    placed: np.ndarray  # (1 + n_branches, 3), substitutions by type; the root comes first

    @property
    def total(self) -> int:
        return int(self.copies @ self.costs)


def match(region: Region, rooted: Tree) -> Matching | None:
    """None if the under-represented patterns cannot take all of the surplus."""
    supplies, capacities = region.over.n_movable, region.under.n_movable
    if supplies.sum() > capacities.sum():
        return None
    check_limit("misfits", len(supplies) * len(capacities), MAX_PAIRS, "pairs of patterns")
    over, under = (np.ascontiguousarray(_KLEIN[side.codes]) for side in (region.over, region.under))
    fitch = _misfits.Fitch(rooted.parents, rooted.children, rooted.n_tips)
    costs = fitch.costs(over, under)
    sources, targets, copies = transport(costs, supplies, capacities)
    placed = fitch.placed(over[:, sources] ^ under[:, targets], copies)
    return Matching(sources, targets, copies, costs[sources, targets], placed)


def transport(
    costs: np.ndarray, supplies: np.ndarray, capacities: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cheapest way to ship all supplies, as rows, columns and amounts."""
    capacities = np.minimum(capacities, supplies.sum())
    n_cells = int(supplies.sum()) * int(capacities.sum())
    # An assignment of single copies is far quicker to solve, as long as they are few.
    is_small = n_cells <= _MOST_ASSIGNED
    pairs, amounts = (_by_assignment if is_small else _by_flow)(costs, supplies, capacities)
    rows, columns = np.divmod(pairs, len(capacities))
    return rows, columns, amounts.astype(np.intp)


def _by_assignment(
    costs: np.ndarray, supplies: np.ndarray, capacities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = (np.arange(len(copies)).repeat(copies) for copies in (supplies, capacities))
    partners = linear_sum_assignment(costs[np.ix_(rows, columns)])[1]
    return np.unique(rows * len(capacities) + columns[partners], return_counts=True)


def _by_flow(
    costs: np.ndarray, supplies: np.ndarray, capacities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A linear programme on a few pairs, joined by those that would lower its cost."""
    n_rows, n_columns = costs.shape
    # Filling the columns in turn is feasible.
    ends = supplies.cumsum(), capacities.cumsum()
    marks = np.union1d(*ends)
    rows, columns = (np.searchsorted(own, marks[marks <= ends[0][-1]]) for own in ends)
    pairs = rows * n_columns + columns
    # Costs are small whole numbers. Unless their ties are spread, all rows pick the same column.
    spread = np.random.default_rng(0).random(costs.shape, np.float32) / 2
    while True:
        solution = _restricted_flow(costs, supplies, capacities, pairs)
        reduced = spread + costs.astype(np.float32)
        reduced -= solution.eqlin.marginals[:, None]
        reduced -= solution.ineqlin.marginals
        best = np.union1d(
            np.arange(n_rows) * n_columns + reduced.argmin(axis=1),
            reduced.argmin(axis=0) * n_columns + np.arange(n_columns),
        )
        gainful = best[reduced.ravel()[best] < -0.25]
        if not len(gainful):
            amounts = np.rint(solution.x)
            return pairs[amounts > 0], amounts[amounts > 0]
        pairs = np.union1d(pairs, gainful)


def _restricted_flow(
    costs: np.ndarray, supplies: np.ndarray, capacities: np.ndarray, pairs: np.ndarray
) -> OptimizeResult:
    leaving, arriving = (
        coo_array((np.ones(len(pairs)), (ends, np.arange(len(pairs)))), (size, len(pairs)))
        for ends, size in zip(np.divmod(pairs, costs.shape[1]), costs.shape, strict=True)
    )
    # The simplex method ends on a vertex, where the amounts and the marginals are whole.
    own = costs.ravel()[pairs]
    solution = linprog(own, arriving, capacities, leaving, supplies, method="highs-ds")
    if not solution.success:
        raise ArithmeticError(f"the matching of patterns failed: {solution.message}")
    return solution
