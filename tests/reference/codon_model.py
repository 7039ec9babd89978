"""Codon models as the textbooks write them. Nothing here shares code with the package."""

from itertools import product

import numpy as np
from Bio.Data import CodonTable, IUPACData
from scipy.linalg import expm

NCBI_TABLES = (1, 2, 3, 4, 5, 6, 9, 10, 12, 13, 15)
PAIRS = ("TC", "TA", "TG", "CA", "CG", "AG")


def translation(icode):
    """Sense codons, in PAML's order, with their amino acids."""
    codons = ["".join(bases) for bases in product("TCAG", repeat=3)]
    if icode == 11:
        return {codon: "RNDCQEGHILKMFPST"[i // 4] for i, codon in enumerate(codons)}
    table = CodonTable.unambiguous_dna_by_id[NCBI_TABLES[icode]].forward_table
    return {codon: table[codon] for codon in codons if codon in table}


def rate_matrix(code, frequencies, kappa, omega, position_frequencies=None):
    """Unscaled. `kappa` may be five exchangeabilities; with base frequencies, Muse & Gaut's."""
    exchange = [kappa, 1, 1, 1, 1, kappa] if np.ndim(kappa) == 0 else [*kappa, 1]
    codons = list(code)
    q = np.zeros((len(codons), len(codons)))
    for (i, old), (j, new) in product(enumerate(codons), repeat=2):
        changed = [k for k in range(3) if old[k] != new[k]]
        if len(changed) == 1:
            (k,) = changed
            pair = next(n for n, pair in enumerate(PAIRS) if set(pair) == {old[k], new[k]})
            target = frequencies[j]
            if position_frequencies is not None:
                target = position_frequencies[k]["TCAG".index(new[k])]
            q[i, j] = exchange[pair] * target * (1 if code[old] == code[new] else omega)
    return q - np.diag(q.sum(axis=1))


def transitions(matrix_at, frequencies, lengths, weights, omegas):
    """P for each class and branch, from `omegas[class][branch]` and substitutions per codon."""
    synonymous = matrix_at(0.0)
    nonsynonymous = matrix_at(1.0) - synonymous
    omegas = np.asarray(omegas)
    result = [[] for _ in weights]
    for branch, length in enumerate(lengths):
        matrices = [synonymous + omega * nonsynonymous for omega in omegas[:, branch]]
        rate = sum(
            w * -(frequencies @ q.diagonal()) for w, q in zip(weights, matrices, strict=True)
        )
        for own, q in zip(result, matrices, strict=True):
            own.append(expm(q * length / rate))
    return result


def tip_vector(code, triplet):
    options = [IUPACData.ambiguous_dna_values.get(base, "TCAG") for base in triplet]
    return np.array([all(map(str.__contains__, options, codon)) for codon in code], dtype=float)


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
