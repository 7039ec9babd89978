"""Carrying a foreground from a species tree to a gene that lacks some of the species."""

from collections.abc import Sequence

import numpy as np

from .errors import InputError
from .foreground import label_clade, parse_foreground, stem_of, taxa_mask
from .messages import Warn, listed_names, quoted
from .names import match_names
from .tree import Tree


def carry_foreground(species: Tree, gene: Tree, spec: str, warn: Warn) -> Tree:
    """The gene's tree, with the foreground that `spec` means in the species tree."""
    kind, taxa = parse_foreground(spec)
    names, own_names = species.tip_names, gene.tip_names
    stem, is_below = stem_of(species, taxa_mask(taxa, names), spec)
    rows = np.array(match_names(own_names, names))
    is_present = np.isin(np.arange(len(names)), rows)
    is_inside = np.isin(np.arange(len(names)), species.tips_below(stem)) == is_below
    inner, outer = (species.children[stem], species.parents[stem])[:: 1 if is_below else -1]

    lacks = f"this gene has no sequence for {_absent(names, is_inside & ~is_present)}"
    if not (is_inside & is_present).any():
        raise InputError(f"{lacks}, and so no foreground.")
    if not (~is_inside & is_present).any():
        raise InputError(f"all of this gene's sequences are inside {quoted(spec)}.")
    if kind == "stem" and not _is_kept(species, inner, stem, is_present):
        raise InputError(
            f"{lacks}, so the branch of {quoted(spec)} cannot be told from the next one inside "
            "its clade."
        )
    if not _is_kept(species, outer, stem, is_present):
        warn(
            f"this gene lacks the sister group of {quoted(spec)}, so its foreground takes in the "
            "next branch outside that clade."
        )
    return label_clade(gene, is_inside[rows], kind, spec)


def _is_kept(tree: Tree, node: int, stem: int, is_present: np.ndarray) -> bool:
    """Whether this end of the stem is still a node once the absent tips are pruned."""
    below, is_other = tree.sum_below(is_present.astype(int)), np.arange(tree.n_branches) != stem
    downwards = below[is_other & (tree.parents == node)]
    upwards = is_present.sum() - below[is_other & (tree.children == node)]
    sides = np.concatenate([downwards, upwards])
    return int(np.count_nonzero(sides)) >= min(len(sides), 2)


def _absent(names: Sequence[str], is_absent: np.ndarray) -> str:
    return listed_names([names[row] for row in np.flatnonzero(is_absent).tolist()])
