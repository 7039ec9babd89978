"""Choosing and naming branches by the taxa below them."""

import re
from collections.abc import Sequence

import numpy as np

from .errors import InputError
from .messages import quoted
from .names import QUOTED, in_quotes, match_names, suggestion, unquoted
from .tree import Tree


def label_foreground(tree: Tree, names: Sequence[str], spec: str) -> Tree:
    """The tree with label 1 on `stem(A, B, ...)` or `clade(A, B, ...)`, and 0 elsewhere."""
    kind, taxa = parse_foreground(spec)
    return label_clade(tree, taxa_mask(taxa, names), kind, spec)


def taxa_mask(taxa: Sequence[str], names: Sequence[str]) -> np.ndarray:
    chosen = np.zeros(len(names), dtype=bool)
    for taxon, row in zip(taxa, match_names(taxa, names), strict=True):
        if row is None:
            raise InputError(
                f"{quoted(taxon)} is not the name of a sequence.{suggestion(taxon, names)}"
            )
        chosen[row] = True
    return chosen


def stem_of(tree: Tree, chosen: np.ndarray, spec: str) -> tuple[int, bool]:
    """The branch that cuts off the chosen tips' smallest clade, and whether that lies below it."""
    n_chosen = tree.sum_below(chosen)
    # In pre-order, the branches that have all the taxa below them come from the root down.
    above_all = np.flatnonzero(n_chosen == chosen.sum())
    if len(above_all):
        return int(above_all[-1]), True
    return _stem_across_root(tree, n_chosen, tree.sum_below(np.ones_like(chosen)), spec), False


def label_clade(tree: Tree, chosen: np.ndarray, kind: str, spec: str) -> Tree:
    stem, is_below = stem_of(tree, chosen, spec)
    labels = np.zeros_like(tree.labels)
    if kind == "clade":
        (last,) = np.flatnonzero(tree.children == tree.tips_below(stem)[-1])
        labels[stem : last + 1] = 1
        if not is_below:
            labels = 1 - labels
    labels[stem] = 1
    return tree._replace(labels=labels)


def branch_name(tree: Tree, names: Sequence[str], branch: int) -> str:
    """A tip's name, or for an inner branch a `stem(A, B)` that `label_foreground` reads back."""
    node = int(tree.children[branch])
    if node < tree.n_tips:
        return names[node]
    tip_branches = np.flatnonzero(tree.children < tree.n_tips)
    first_two = np.flatnonzero(tree.parents == node)[:2]
    tips = tree.children[tip_branches[np.searchsorted(tip_branches, first_two)]]
    return f"stem({', '.join(_protected(names[tip]) for tip in tips)})"


def labelled_branches(tree: Tree, names: Sequence[str]) -> dict[int, list[str]]:
    """The names of the branches that have each label above 0."""
    by_label: dict[int, list[str]] = {}
    for branch in np.flatnonzero(tree.labels).tolist():
        by_label.setdefault(int(tree.labels[branch]), []).append(branch_name(tree, names, branch))
    return dict(sorted(by_label.items()))


def _protected(name: str) -> str:
    if name == name.strip() and not set(name) & set(",()'\"#*"):
        return name
    return in_quotes(name)


def parse_foreground(spec: str) -> tuple[str, list[str]]:
    match = re.fullmatch(r"(stem|clade)\s*\((.*)\)", spec.strip(), re.IGNORECASE)
    items = re.findall(rf"\s*({QUOTED}|[^,]*)\s*,", match[2] + ",") if match else []
    taxa = [unquoted(item.strip()) for item in items]
    if not match or not all(taxa):
        raise InputError(
            f"{quoted(spec)} is not stem(...) or clade(...) around names separated by commas, "
            "such as stem(human, chimp)."
        )
    return match[1].lower(), taxa


def _stem_across_root(tree: Tree, n_chosen: np.ndarray, n_tips: np.ndarray, spec: str) -> int:
    """The branch that cuts off the smallest group holding taxa from both sides of the root.

    Where an unrooted tree's outermost brackets fall is an accident of the program that wrote
    it, so a real clade may well be split by them.
    """
    if tree.is_rooted:
        raise InputError(
            f"the taxa of {quoted(spec)} meet only at the root of {tree.source}, which has no "
            "branch above it. Name taxa from one side of the root, or unroot the tree."
        )
    left_out = np.where(n_chosen == 0, n_tips, 0)
    best = np.flatnonzero(left_out == left_out.max())
    if len(best) > 1:
        raise InputError(
            f"no single branch of {tree.source} cuts off a smallest clade for {quoted(spec)}, "
            "whose taxa lie on different sides of the root. Name every member of the clade."
        )
    return int(best[0])
