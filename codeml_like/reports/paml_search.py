"""A tree search, as PAML's main file and rst show it."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from ..analyses.tree_fitters import FittedTree
from ..analyses.tree_search import ADDITION, FROM_GIVEN, STAR, TreeSearch
from ..data.rearrangements import clades
from ..data.tree import Tree
from .text import branch_list, row, tip_names, topology, with_lengths
lazy from ..data.alignment import CodonAlignment
lazy from ..data.sites import SiteAlignment


def search_block(alignment: CodonAlignment | SiteAlignment, search: TreeSearch) -> Iterator[str]:
    """What the main file has in place of the fits."""
    names = tip_names(alignment, search.tree)
    if search.kind <= STAR:
        return _decomposition(search, names)
    return _additions(search, names) if search.kind == ADDITION else _interchanges(search, names)


def search_rst(search: TreeSearch) -> Iterator[str]:
    """Only a star decomposition writes here."""
    if search.kind > STAR:
        return
    star, serial = search.start, count(1)
    yield f"\nstage 0: {topology(star.tree)}\nlnL:{star.log_likelihood:14.6f}{star.n_steps:6d}\n"
    for number, (best, tried) in enumerate(search.stages, 1):
        n_lengths = best.tree.n_branches
        yield f"\nstage {number}:{len(tried):6d} trees, ntime:{n_lengths:3d}  "
        yield f"np:{n_lengths + len(best.parameters):3d}\n"
        yield f"star tree: {topology(star.tree)}  lnL:{star.log_likelihood:.6f}\n\n"
        for place, own in enumerate(tried, 1):
            yield f"S={number}:{place:3d}/{len(tried)}  T={next(serial):4d}  {topology(own.tree)}"
            yield f"{own.n_steps:6d} X{''.join(f' {x:6.3f}' for x in own.parameters)}"
            yield f" {own.log_likelihood - star.log_likelihood:+.6f}\n"
        star = best
    yield f"\n{_best_tree(star)}\n"


def _decomposition(search: TreeSearch, names: Sequence[str]) -> Iterator[str]:
    star, serial = search.start, count(1)
    nodes = dict(zip(clades(star.tree), star.tree.children.tolist(), strict=True))
    yield f"\n\nstage 0: {topology(star.tree)}\n{_estimates(star, nodes)}"
    for number, (best, tried) in enumerate(search.stages, 1):
        yield f"\n\nstage {number}:{len(tried):6d} trees\n"
        yield f"star tree: {topology(star.tree)} lnL:{star.log_likelihood:14.6f}\n"
        yield _named(star.tree, names) + "\n"
        for place, own in enumerate(tried, 1):
            yield f"\nS={number}:{place:4d}/{len(tried):4d}  T={next(serial):4d} "
            yield f"{topology(own.tree)}\n{_estimates(own, nodes)}"
        star = best
        nodes = {clade: nodes.get(clade, star.tree.n_branches) for clade in clades(star.tree)}
    yield f"\n\n{_best_tree(star)}{_named(star.tree, names)}\n"


def _estimates(fitted: FittedTree, nodes: dict[int, int]) -> str:
    """`nodes` numbers the earlier clades, in the order in which they were made."""
    tree = fitted.tree
    numbers = np.arange(tree.n_branches + 1)
    numbers[tree.children] = [nodes.get(clade, tree.n_branches) for clade in clades(tree)]
    vector = np.append(np.asarray(tree.lengths), fitted.parameters)
    return (
        f"lnL(ntime:{tree.n_branches:3d}  np:{len(vector):3d}):{fitted.log_likelihood:14.6f}\n"
        + branch_list(tree._replace(parents=numbers[tree.parents], children=numbers[tree.children]))
        + f"{row(' %8.5f', vector)}\n"
    )


def _best_tree(fitted: FittedTree) -> str:
    return f"best tree: {topology(fitted.tree)}   lnL:{fitted.log_likelihood:14.6f}\n"


def _additions(search: TreeSearch, names: Sequence[str]) -> Iterator[str]:
    yield "\n\nHeuristic tree search by stepwise addition\n"
    for fitted in [stage.best for stage in search.stages] or [search.start]:
        tree, number = fitted.tree, fitted.tree.n_tips
        yield f"\n\nAdded sp. {number}, {names[number - 1]} [{fitted.log_likelihood:.3f}]\n"
        yield f"{topology(tree)}\n{_named(tree, names)[:-1]}: 0.000000;\n{_parameters(fitted)}"


def _interchanges(search: TreeSearch, names: Sequence[str]) -> Iterator[str]:
    def shown(fitted: FittedTree) -> str:
        tree = fitted.tree
        return f"{topology(tree)}\n{_named(tree, names)}\n\nlnL = {fitted.log_likelihood:.4f}\n"

    start = search.start
    origin = "read from file." if search.kind == FROM_GIVEN else "from stepwise addition with MP:"
    yield f"\n\nHeuristic tree search by NNI perturbation\n\nInitial tree {origin}\n"
    yield f"{_named(start.tree, names)}\n lnL = {start.log_likelihood:.4f}\n{_parameters(start)}"
    for stage in search.stages:
        yield f"\nA better tree:\n{shown(stage.best)}{_parameters(stage.best)}"
    yield f"\n\nBest tree found:\n{shown(search.best)}"


def _named(tree: Tree, names: Sequence[str]) -> str:
    return with_lengths(tree, names, np.asarray(tree.lengths))


def _parameters(fitted: FittedTree) -> str:
    return f"\tparameters:{row(' %8.5f', fitted.parameters)}\n" if len(fitted.parameters) else ""
