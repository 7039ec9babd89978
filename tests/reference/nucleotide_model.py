"""Nucleotide models as the textbooks write them. Nothing here shares code with the package."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from Bio.Data import IUPACData
from scipy.linalg import expm, null_space
from scipy.special import logsumexp

from .codon_model import evolve, gamma_classes, prune


class Model(NamedTuple):
    rates: np.ndarray  # (4, 4), of any scale
    shape: float | None = None
    invariant: float = 0.0

    @property
    def generator(self):
        q = self.rates - np.diag(self.rates.sum(axis=1))
        frequencies = null_space(q.T)[:, 0] / null_space(q.T).sum()
        return q / -(frequencies @ q.diagonal()), frequencies

    def transitions(self, lengths):
        """Class weights, and P for each class and branch."""
        rates = np.ones(1) if self.shape is None else gamma_classes(self.shape, 4)
        weights = [*np.full(len(rates), (1 - self.invariant) / len(rates)), self.invariant]
        times = np.outer([*rates / (1 - self.invariant), 0], lengths)
        return np.array(weights), expm(self.generator[0] * times[..., None, None])


def reversible(exchangeabilities, frequencies):
    """From the pairs TC, TA, TG, CA, CG and AG."""
    rates = np.zeros((4, 4))
    for (i, j), rate in zip(combinations(range(4), 2), exchangeabilities, strict=True):
        rates[i, j], rates[j, i] = rate * frequencies[j], rate * frequencies[i]
    return rates


def site_log_likelihoods(sequences, tree, lengths, model):
    meanings = IUPACData.ambiguous_dna_values
    tips = [
        np.array([[base in meanings.get(letter, "TCAG") for base in "TCAG"] for letter in row])
        * 1.0
        for row in sequences
    ]
    weights, matrices = model.transitions(lengths)
    by_class = [prune(tree, tips, own, model.generator[1]) for own in matrices]
    return logsumexp(by_class, axis=0, b=weights[:, None])


def simulate(random, tree, lengths, model, n_sites):
    """FASTA text, with the names s1, s2 and so on."""
    states = evolve(random, tree, model.generator[1], *model.transitions(lengths), n_sites)
    rows = np.array(list("TCAG"))[states]
    return "".join(f">s{number}\n{''.join(row)}\n" for number, row in enumerate(rows, 1))
