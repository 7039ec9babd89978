"""What the data cannot support: parameters on a bound, idle ones and saturated branches."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.messages import listed
from ..data.tree import Tree
from ..engine.parameters import LENGTHS, Parameter, Space, Values
from ..models.clocks import MAX_LENGTH
from .gene import Objective
from .results import Fit

SATURATED_DS = 3.0
_NO_CHANGE = 1e-3  # substitutions expected in the whole gene


def branch_numbers(tree: Tree) -> list[str]:
    """Each branch as codeml names it, such as 8..3."""
    ends = zip(tree.parents.tolist(), tree.children.tolist(), strict=True)
    return [f"{parent + 1}..{child + 1}" for parent, child in ends]


def _element_names(parameter: Parameter, tree: Tree, by_branch: bool) -> list[str]:
    if parameter.size is None:
        return [parameter.name]
    keys = branch_numbers(tree) if by_branch else range(parameter.size)
    return [f"{parameter.name}[{key}]" for key in keys]


def _named(tree: Tree, parameter: Parameter, chosen: np.ndarray) -> list[str]:
    if not chosen.any():
        return []
    is_one_each = np.array_equal(np.asarray(parameter.informed_by), range(tree.n_branches))
    names = _element_names(parameter, tree, parameter.name == LENGTHS or is_one_each)
    return [names[element] for element in np.flatnonzero(chosen)]


def at_bounds(space: Space, tree: Tree, values: Values) -> Iterator[str]:
    for p in space.parameters:
        value, place = np.atleast_1d(values[p.name]), space.places[p.name]
        if p.is_simplex:
            yield from _named(tree, p, value < 1e-7)
        else:
            lower, upper = space.lower[place], space.upper[place]
            close = (value < lower + _margin(lower)) | (value > upper - _margin(upper))
            yield from _named(tree, p, close & (lower < upper))


def _margin(bound: np.ndarray) -> np.ndarray:
    return 1e-5 * np.abs(bound) + 1e-8


def _blank_branches(alignment: CodonAlignment, tree: Tree) -> np.ndarray:
    """The branches with nothing but gaps on one side."""
    has_data = ~np.asarray(alignment.compatible.all(axis=1))[alignment.codons].all(axis=1)
    return tree.sum_below(has_data) % has_data.sum() == 0


def _changes(alignment: CodonAlignment, tree: Tree, values: Values) -> np.ndarray:
    return values[LENGTHS] * alignment.n_sites * ~_blank_branches(alignment, tree)


def idle_omegas(objective: Objective, alignment: CodonAlignment, values: Values) -> Iterator[str]:
    """The free omegas of branch types that have no branch, or no substitution on any."""
    for p in objective.model.parameters:
        if p.informed_by is not None:
            changes = _changes(alignment, objective.gene.tree, values)
            is_silent = np.bincount(p.informed_by, changes, p.n_elements) < _NO_CHANGE
            is_free = objective.space.is_free[objective.space.places[p.name]]
            yield from _named(objective.gene.tree, p, is_silent & is_free)


def alignment_warnings(alignment: CodonAlignment) -> Iterator[str]:
    firsts: dict[bytes, str] = {}
    twins = []
    for name, codons in zip(alignment.names, alignment.codons, strict=True):
        if (sequence := codons.tobytes()) in firsts:
            twins.append(f"{name} = {firsts[sequence]}")
        else:
            firsts[sequence] = name
    if len(firsts) == 1:
        yield (
            f"{alignment.source}: all sequences are identical, so kappa and omega cannot be "
            "estimated and no test has any power."
        )
    elif twins:
        yield (
            f"{alignment.source}: some sequences are identical ({listed(twins)}). All are kept, "
            "but dN/dS between them cannot be estimated."
        )


def fit_warnings(alignment: CodonAlignment, fit: Fit) -> Iterator[str]:
    tree, foreground = fit.setting.tree, fit.setting.foreground
    name = fit.model.name + (f" on {foreground}" if foreground else "")
    if not fit.converged:
        yield f"{name} did not converge, so its lnL may be short of the maximum."
    if fit.beb and fit.beb.is_sampled:
        yield (
            f"{name}: the BEB grid has too many points to sum, so the omegas of the clades were "
            "sampled. The BEB probabilities have a small sampling error."
        )
    if fit.idle:
        yield (
            f"{name}: {listed(fit.idle)} cannot be estimated, since the label is unused or its "
            "branches have no substitutions. Such idle parameters count in np, but not in the "
            "degrees of freedom of a test."
        )
    if fit.model.family in ("A", "B") and not foreground:
        changes = _changes(alignment, tree, fit.values)
        if changes[tree.labels == 1].sum() < _NO_CHANGE:
            yield f"{name}: the foreground has no substitutions, so omega2 cannot be estimated."


def saturation_warnings(fits: Sequence[Fit]) -> Iterator[str]:
    """One warning for a tree, from its first fit that shows saturation."""
    for fit in fits:
        saturated = fit.values[LENGTHS] > 0.99 * MAX_LENGTH
        if fit.divergence:
            saturated |= fit.divergence.ds > SATURATED_DS
        if saturated.any():
            numbers = branch_numbers(fit.setting.tree)
            yield (
                f"{fit.model.name}: saturated branches (dS above {SATURATED_DS:g}, or a length of "
                f"{MAX_LENGTH:g}): {listed([numbers[b] for b in np.flatnonzero(saturated)])}. "
                "Their lengths and dN/dS cannot be estimated reliably."
            )
            return
