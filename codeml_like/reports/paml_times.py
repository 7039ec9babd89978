"""The time parameters of a fit, and its errors, as all of PAML's programs show them."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..analyses.results import AnyFit
from ..data.newick import format_newick
from ..data.tree import Tree
from ..engine.parameters import LENGTHS
from .text import branch_list, row, with_lengths

CLOCKS = {"clock": " Global clock ", "local clock": " Local clock "}
_NO_ERROR = -1.0


def vector_lines(fit: AnyFit) -> Iterator[str]:
    if fit.n_lengths and "length_factor" not in fit.estimated:
        yield branch_list(fit.setting.tree)
    yield row(" %8.6f", fit.vector) + "\n"
    if fit.standard_errors is not None:
        errors = np.nan_to_num(fit.standard_errors, nan=_NO_ERROR)
        yield f"SEs for parameters:\n{row(' %8.6f', errors)}\n"
    if "relative_rates" in fit.estimated:
        yield "\nWarning: branch rates are not yet applied in tree length and branch lengths"


def rate_lines(fit: AnyFit) -> Iterator[str]:
    """Of clocks and of partitions."""
    if "clock_rate" in fit.estimated:
        yield from _dates(fit)
    elif "relative_rates" in fit.estimated:
        yield f"rates for branches:    1{row(' %8.5f', fit.values['relative_rates'])}"
    if len(fit.partitions) > 1:
        rates = [partition.rate for partition in fit.partitions[1:]]
        yield f"\nrates for {len(fit.partitions)} genes:     1{row(' %8.5f', rates)}\n"


def expansion_lines(
    fit: AnyFit, names: Sequence[str], gradient: np.ndarray, hessian: np.ndarray
) -> Iterator[str]:
    """The file rst2, which MCMCtree reads as in.BV."""
    tree, lengths = fit.setting.tree, fit.values[LENGTHS]
    # PAML shows what the search has left of a slope as none.
    gradient = np.where((lengths > 0.0004) & (np.abs(gradient) < 0.005), 0, gradient)
    yield f"\n {tree.n_tips}\n\n{with_lengths(tree, names, lengths)}\n"
    yield f"\n{row(' %9.6f', lengths)}\n\n{row(' %9.6f', gradient)}\n\n\nHessian\n\n"
    yield from (row(" %10.4g", line) + "\n" for line in hessian)


def printed_lengths(fit: AnyFit) -> np.ndarray:
    """Under a clock, the spans of time."""
    tree, ages = fit.setting.tree, fit.ages
    return fit.values[LENGTHS] if ages is None else ages[tree.parents] - ages[tree.children]


def with_node_numbers(tree: Tree, names: Sequence[str]) -> str:
    # A quoted name takes its number inside the quotes.
    numbered = [
        f"'{tip}_{name[1:]}" if name.startswith("'") else f"{tip}_{name}"
        for tip, name in enumerate(names, 1)
    ]
    labels = [f" {child + 1} " * (child >= tree.n_tips) for child in tree.children.tolist()]
    return f"{format_newick(tree, numbered, labels)[:-1]} {tree.root + 1} ;"


def _dates(fit: AnyFit) -> Iterator[str]:
    """The vector starts with the ages of the undated nodes, and then their rates."""
    tree = fit.setting.tree
    assert fit.ages is not None and tree.ages is not None
    is_free, errors = np.isnan(tree.ages), fit.standard_errors
    margins = [""] * fit.n_lengths
    if errors is not None:
        margins = [f" +- {error:8.6f}" for error in np.nan_to_num(errors, nan=_NO_ERROR).tolist()]
    rates = range(int(is_free.sum()), fit.n_lengths)
    yield "\nSubstitution rate is per time unit\n" + "Rates for branch groups\n" * (len(rates) > 1)
    yield "".join(f" {fit.vector[place]:11.6f}{margins[place]}" for place in rates)
    yield "\n\nNodes and Times\n\n"
    remaining = iter(margins)
    for node, is_estimated in enumerate(is_free.tolist(), tree.n_tips):
        margin = next(remaining) if is_estimated else ""
        yield f"Node {node + 1:3d} Time {fit.ages[node]:9.5f}{margin}\n"
