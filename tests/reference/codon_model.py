"""Codon models as the textbooks write them. Nothing here shares code with the package."""

from functools import cache
from itertools import product
from math import prod

import numpy as np
from Bio.Data import CodonTable, IUPACData
from scipy import stats
from scipy.linalg import block_diag, expm

NCBI_TABLES = (1, 2, 3, 4, 5, 6, 9, 10, 12, 13, 15)
PAIRS = ("TC", "TA", "TG", "CA", "CG", "AG")


def translation(icode):
    """Sense codons, in PAML's order, with their amino acids."""
    codons = ["".join(bases) for bases in product("TCAG", repeat=3)]
    if icode == 11:
        return {codon: "RNDCQEGHILKMFPST"[i // 4] for i, codon in enumerate(codons)}
    table = CodonTable.unambiguous_dna_by_id[NCBI_TABLES[icode]].forward_table
    return {codon: table[codon] for codon in codons if codon in table}


def rate_matrix(code, frequencies, kappa, omega, position_frequencies=None, hits=(1, 0, 0)):
    """Unscaled. `kappa` may be five exchangeabilities; with base frequencies, Muse & Gaut's.

    `hits` multiply single, double and triple changes.
    """
    rates = [kappa, 1, 1, 1, 1, kappa] if np.ndim(kappa) == 0 else [*kappa, 1]
    exchange = {frozenset(pair): rate for pair, rate in zip(PAIRS, rates, strict=True)}
    codons = list(code)
    q = np.zeros((len(codons), len(codons)))
    for (i, old), (j, new) in product(enumerate(codons), repeat=2):
        changed = [k for k in range(3) if old[k] != new[k]]
        if changed and hits[len(changed) - 1]:
            target = frequencies[j]
            if position_frequencies is not None:
                target = prod(position_frequencies[k]["TCAG".index(new[k])] for k in changed)
            q[i, j] = hits[len(changed) - 1] * target * (1 if code[old] == code[new] else omega)
            q[i, j] *= prod(exchange[frozenset((old[k], new[k]))] for k in changed)
    return q - np.diag(q.sum(axis=1))


def scaled_matrices(code, matrix_at, frequencies, weights, omegas, speeds=1):
    """One Q per class, on the scale of one nucleotide change per codon over the mixture."""
    bases = np.array([list(codon) for codon in code])
    n_changes = (bases[:, None] != bases).sum(axis=2)
    synonymous, neutral = matrix_at(0.0), matrix_at(1.0)
    matrices = np.array([synonymous + omega * (neutral - synonymous) for omega in omegas])
    matrices *= np.reshape(speeds, (-1, 1, 1))
    return matrices / np.einsum("k,i,kij,ij->", weights, frequencies, matrices, n_changes)


def transitions(code, matrix_at, frequencies, lengths, weights, omegas, speeds=1):
    """P for each class and branch, from `omegas[class][branch]`."""
    matrix_at = cache(matrix_at)
    by_branch = [
        expm(scaled_matrices(code, matrix_at, frequencies, weights, own, speeds) * length)
        for own, length in zip(np.transpose(omegas), lengths, strict=True)
    ]
    return np.swapaxes(by_branch, 0, 1)


def switching_matrix(first, second, share, delta):
    """Jones et al. (2018), eq. 12 and 16, from the scaled matrices of the two regimes."""
    switches = np.array([[-(1 - share), 1 - share], [share, -share]]) / (2 * share * (1 - share))
    return block_diag(first, second) + delta * np.kron(switches, np.eye(len(first)))


def tip_vector(code, triplet):
    options = [IUPACData.ambiguous_dna_values.get(base, "TCAG") for base in triplet]
    return np.array(
        [all(map(str.__contains__, options, codon, strict=True)) for codon in code], dtype=float
    )


def prune(tree, tips, matrices, root):
    """Site log-likelihoods, from `tips[tip][site, state]` and one matrix per branch."""
    partials = dict(enumerate(tips))
    log_scale = 0.0
    for branch in reversed(range(tree.n_branches)):
        parent, child = tree.parents[branch], tree.children[branch]
        joined = partials.get(parent, 1.0) * (partials.pop(child) @ matrices[branch].T)
        largest = np.maximum(joined.max(axis=1), 1e-300)
        partials[parent] = joined / largest[:, None]
        log_scale = log_scale + np.log(largest)
    return log_scale + np.log(np.maximum(partials[tree.root] @ root, 1e-300))


def evolve(random, tree, frequencies, weights, matrices, n_sites):
    """The tips' states, (n_tips, n_sites), under `matrices[class][branch]`."""
    classes = random.choice(len(weights), n_sites, p=weights)
    states = {tree.root: random.choice(len(frequencies), n_sites, p=frequencies)}
    for branch, (parent, child) in enumerate(zip(tree.parents, tree.children, strict=True)):
        rows = np.array([own[branch] for own in matrices])[classes, states[parent]].cumsum(axis=1)
        states[child] = (rows < random.random((n_sites, 1)) * rows[:, -1:]).sum(axis=1)
    return np.array([states[tip] for tip in range(tree.n_tips)])


def gamma_classes(shape, n_classes):
    """The conditional means of equally likely classes of a gamma distribution of mean 1."""
    edges = stats.gamma.ppf(np.linspace(0, 1, n_classes + 1), shape)
    return n_classes * np.diff(stats.gamma.cdf(edges, shape + 1))
