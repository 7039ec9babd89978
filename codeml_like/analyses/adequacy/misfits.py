"""MISFITS (Nguyen, Klaere & von Haeseler 2011): the extra substitutions that an alignment needs
to fit a model, where they fall, and whether replicates need as many.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...data.foreground import branch_name
from ...data.rearrangements import midpoint_branch, rooted_on, separating_branch, smaller_side
from ...data.tree import Tree
from ...engine.optimiser import Summit
from ...engine.parameters import LENGTHS
from ..monte_carlo import monte_carlo_p_value
from ..ratio_tests import holm_adjusted
from ..site_objective import SiteObjective
from ..site_results import SiteFit
from .fitted import FREE_TIMINGS, Fitted
from .matching import Matching, match
from .reference import reference
from .region import Outliers, kappa_squared, outside_region
from .results import BranchExtras, Misfit, Misfits
from .topology import best_rearranged


class Count(NamedTuple):
    """Of one replicate. None where no matching is feasible."""

    by_branch: list[int] | None  # on the real tree; the root comes first
    on_best_tree: int | None
    is_rearranged: bool


class Counter(NamedTuple):
    """Counts the extra substitutions of the real alignment and of its replicates alike."""

    rooted: Tree
    rooted_by: str
    outgroup: tuple[int, ...]
    df: int

    def measure(self, objective: SiteObjective, summit: Summit) -> Count:
        fitted = Fitted(objective, summit)
        fixed = best = match(outside_region(fitted, self.df), self.rooted)
        rearranged = _best_tree(fitted)
        if rearranged is not fitted:
            # The outgroup may have broken up.
            tree = rearranged.tree.unrooted()
            rooted = rooted_on(tree, separating_branch(tree, self.outgroup)[0])
            best = match(outside_region(rearranged, self.df), rooted)
        return Count(
            fixed.placed.sum(axis=1).tolist() if fixed else None,
            best.total if best else None,
            rearranged is not fitted,
        )

    def describe(self, objective: SiteObjective, summit: Summit) -> Misfits:
        """The real alignment's, without p-values."""
        fitted, alignment = Fitted(objective, summit), objective.data.alignment
        region = outside_region(fitted, self.df)
        matching = match(region, self.rooted)
        over, under = (_listed(side, fitted) for side in region)
        outside = np.concatenate([side.places for side in region])
        within = np.setdiff1d(np.arange(fitted.patterns.n_patterns), outside)
        observed = fitted.patterns.counts[within].astype(int).tolist()
        expected = (alignment.n_sites * np.exp(summit.by_pattern[within])).tolist()
        result = Misfits(
            rooted_by=self.rooted_by,
            outgroup=tuple(alignment.names[tip] for tip in self.outgroup),
            df=self.df,
            kappa_squared=kappa_squared(self.df, alignment.n_sites),
            inside=list(zip(observed, expected, strict=True)),
            over=over,
            under=under,
            supply=int(region.over.n_movable.sum()),
            capacity=int(region.under.n_movable.sum()),
        )
        if matching is None:
            return result
        branches = range(self.rooted.n_branches)
        names = ["root", *(branch_name(self.rooted, alignment.names, b) for b in branches)]
        return result._replace(
            over=_with_partners(over, under, matching),
            extra_substitutions=matching.total,
            branches=tuple(
                map(BranchExtras, names, map(tuple, matching.placed.tolist()), strict=True)
            ),
            tree_gain=_best_tree(fitted).summit.log_likelihood - summit.log_likelihood,
        )


def counter_for(fit: SiteFit, outgroup: Sequence[int]) -> Counter:
    tree, lengths, rooted_by = fit.setting.tree, fit.values[LENGTHS], "tree"
    n_branches = tree.n_branches - tree.is_rooted
    df = fit.n_parameters - fit.n_lengths + fit.n_counted + n_branches
    if not tree.is_rooted:
        rooted_by = "outgroup" if outgroup else "midpoint"
        branch = (
            separating_branch(tree, outgroup)[0] if outgroup else midpoint_branch(tree, lengths)
        )
        tree = rooted_on(tree, branch)
    side = tuple(outgroup) if rooted_by == "outgroup" else smaller_side(tree, 0)
    return Counter(tree, rooted_by, side, df)


def with_p_values(real: Misfits, total: int, counts: Sequence[Count | None]) -> Misfits:
    """`counts` are None for replicates that failed."""
    n_failed = counts.count(None)
    placed = [count.by_branch if count else None for count in counts]
    fixed = reference(total, [sum(row) if row else None for row in placed], n_failed)
    branches = real.branches
    if fixed.p_value is not None:
        by_branch = np.array([row for row in placed if row]).T
        p_values = [
            monte_carlo_p_value(sum(branch.by_type), draws) or 1.0
            for branch, draws in zip(branches, by_branch, strict=True)
        ]
        columns = zip(
            by_branch.mean(axis=1).tolist(), p_values, holm_adjusted(p_values), strict=True
        )
        branches = tuple(
            BranchExtras(*b[:2], *own) for b, own in zip(branches, columns, strict=True)
        )
    return real._replace(
        branches=branches,
        overall=reference(total, [c.on_best_tree if c else None for c in counts], n_failed),
        fixed_topology=fixed,
        n_rearranged=sum(count.is_rearranged for count in counts if count),
    )


def _best_tree(fitted: Fitted) -> Fitted:
    """Lengths that the user fixed belong to one topology."""
    is_free = fitted.objective.data.options.timing in FREE_TIMINGS
    return best_rearranged(fitted) if is_free else fitted


def _listed(side: Outliers, fitted: Fitted) -> list[Misfit]:
    alignment = fitted.objective.data.alignment
    by_pattern = alignment.columns[np.argsort(fitted.patterns.of_site, kind="stable")]
    starts = np.append(0, fitted.patterns.counts.cumsum()).astype(np.intp)[side.places]
    letters = np.frombuffer(alignment.alphabet.symbols.encode(), dtype=np.uint8)[side.codes.T]
    numbers = (x.tolist() for x in (side.observed, side.expected, side.n_movable, starts))
    return [
        Misfit(pattern.tobytes().decode(), count, expected, n, by_pattern[start : start + count])
        for pattern, count, expected, n, start in zip(letters, *numbers, strict=True)
    ]


def _with_partners(over: list[Misfit], under: list[Misfit], matching: Matching) -> list[Misfit]:
    over = list(over)
    for source, target, copies, cost in np.transpose(matching[:4]).tolist():
        own = over[source]
        over[source] = own._replace(
            extra_substitutions=(own.extra_substitutions or 0) + copies * cost,
            partners=(*own.partners, (under[target].pattern, copies)),
        )
    return over
