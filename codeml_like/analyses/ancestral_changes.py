"""The changes between reconstructed sequences, and which of them alter the protein."""

from typing import NamedTuple

import numpy as np

from ..data.genetic_code import GeneticCode
from ..data.tree import Tree
from .nei_gojobori import padded_table


class Changes(NamedTuple):
    """Branch by branch, and within a branch site by site."""

    branches: np.ndarray
    sites: np.ndarray


class CodonChanges(NamedTuple):
    """Counted as by Nei & Gojobori (1986), between complete sense codons only."""

    changes: Changes
    by_branch: np.ndarray  # (n_branches, 2), synonymous and nonsynonymous differences
    by_site: np.ndarray  # (n_codon_sites, 2), likewise
    opportunities: np.ndarray  # (n_codon_sites, 2), S and N, which add up to 3
    is_excess: np.ndarray  # (n_codon_sites,), of nonsynonymous changes
    p_values: np.ndarray  # (n_codon_sites,), one-sided; NaN without a change


def _collected(sites: list[np.ndarray]) -> Changes:
    branches = np.arange(len(sites), dtype=np.int32).repeat([len(own) for own in sites])
    return Changes(branches, np.concatenate(sites, dtype=np.int32))


def find_changes(
    tree: Tree, codes: np.ndarray, compatible: np.ndarray, states: np.ndarray, of_site: np.ndarray
) -> Changes:
    """A gap or an ambiguity is a change only if it excludes the state above it."""
    sites = []
    for parent, child in zip(tree.parents - tree.n_tips, tree.children.tolist(), strict=True):
        if child < tree.n_tips:
            differs = ~compatible[codes[child], states[parent]]
        else:
            differs = states[child - tree.n_tips] != states[parent]
        sites.append(np.flatnonzero(differs[of_site]))
    return _collected(sites)


def codon_changes(
    tree: Tree, lengths: np.ndarray, code: GeneticCode, codons: np.ndarray
) -> CodonChanges:
    """`codons` are the states of all nodes, (n_nodes, n_codon_sites), or -1 for none."""
    table = padded_table(code.number)
    by_site, neighbours = np.zeros((2, codons.shape[1], 2))
    by_branch, sites = np.zeros((tree.n_branches, 2)), []
    for branch, (parent, child) in enumerate(zip(tree.parents, tree.children, strict=True)):
        pairs = table[codons[parent], codons[child]]
        # The floor lets a site count whose complete codons are all on branches of length 0.
        neighbours += max(lengths[branch], 1e-12) * pairs[:, 1:3]
        by_site += pairs[:, 3:]
        by_branch[branch] = pairs[:, 3:].sum(axis=0)
        sites.append(np.flatnonzero(pairs[:, 3] + pairs[:, 4]))
    shares = neighbours / np.maximum(neighbours.sum(axis=1, keepdims=True), 1e-300)
    is_excess = by_site[:, 1] >= shares[:, 1] * by_site.sum(axis=1) - 1e-12
    p_values = np.full(len(shares), np.nan)
    for site in np.flatnonzero(by_site.any(axis=1)):
        p_values[site] = _binomial_tail(by_site[site], shares[site], int(is_excess[site]))
    return CodonChanges(_collected(sites), by_branch, by_site, 3 * shares, is_excess, p_values)


def _binomial_tail(differences: np.ndarray, shares: np.ndarray, kind: int) -> float:
    """The chance of as many changes of one kind, or more (Suzuki & Gojobori 1999)."""
    total = round(differences.sum())
    counts = np.arange(int(np.ceil(differences[kind] - 1e-9)), total + 1)
    factorials = np.append(0, np.log(np.arange(1, total + 1)).cumsum())
    logs = np.log(np.maximum(shares, 1e-300))
    ways = factorials[total] - factorials[counts] - factorials[total - counts]
    return float(np.exp(ways + counts * logs[kind] + (total - counts) * logs[1 - kind]).sum())
