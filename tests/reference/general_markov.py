"""The general Markov model and its simulation, as the textbook writes them."""

import numpy as np
from scipy.linalg import expm

BASES = "TCAG"
CYCLE = np.roll(np.eye(4), 1, axis=1)


def kimura(same, transition, first, second):
    """Kimura's three-parameter pattern, in the order A, C, G, T."""
    by_difference = np.array([same, first, transition, second])
    return by_difference[np.bitwise_xor.outer(np.arange(4), np.arange(4))]


def with_diagonal(rates):
    rates = rates * (1 - np.eye(len(rates)))
    return rates - np.diag(rates.sum(axis=1))


def random_rates(random, n, length):
    rates = with_diagonal(random.gamma(2, size=(n, n)))
    return rates * length / -rates.diagonal().mean()


def two_epochs(length):
    """T to C and A to G for a time, then C to A and G to T, over a slow even background.

    T reaches A by way of C, but C never reaches G by way of A, which no single Q allows.
    """
    first, second = np.full((2, 4, 4), 0.02)
    first[[0, 2], [1, 3]] = second[[1, 3], [2, 0]] = length
    return expm(with_diagonal(first)) @ expm(with_diagonal(second))


def probabilities(root, matrices):
    """Of each pattern of (a, b, c) or (a, b, (c, d)), with the edges in pre-order."""
    form = "r,ra,rb,rc->abc" if len(matrices) == 3 else "r,ra,rb,rs,sc,sd->abcd"
    return np.einsum(form, root, *matrices)


def log_likelihood(counts, root, matrices):
    seen = counts > 0
    return counts[seen] @ np.log(probabilities(root, matrices)[seen])


def draw_states(random, root, matrices, n_sites):
    """(n_sequences, n_sites)"""
    table = probabilities(root, matrices)
    patterns = random.choice(table.size, n_sites, p=table.ravel() / table.sum())
    return np.array(np.unravel_index(patterns, table.shape))


def fasta(states):
    """Sequences s1, s2 and so on. A state of -1 is a gap."""
    rows = ("".join((BASES + "-")[state] for state in row) for row in states)
    return "".join(f">s{k}\n{row}\n" for k, row in enumerate(rows, 1))
