"""MISFITS by exhaustion: every pattern, every history and every pairing."""

from itertools import permutations, product

import numpy as np

TYPES = {"AG": 1, "CT": 1, "AC": 2, "GT": 2, "AT": 3, "CG": 3}


def substitution_type(a, b):
    return 0 if a == b else TYPES["".join(sorted(a + b))]


def cost(tree, first, second):
    """The fewest changes over all labellings of the inner nodes, with no change above the root."""
    tips = list(map(substitution_type, first, second, strict=True))
    histories = (tips + list(inner) for inner in product(range(4), repeat=len(set(tree.parents))))
    branches = list(zip(tree.parents.tolist(), tree.children.tolist(), strict=True))
    return min((h[tree.root] != 0) + sum(h[a] != h[b] for a, b in branches) for h in histories)


def least_total(costs, supplies, capacities):
    rows = [row for row, supply in enumerate(supplies) for _ in range(supply)]
    places = [column for column, capacity in enumerate(capacities) for _ in range(capacity)]
    return min(costs[rows, list(chosen)].sum() for chosen in set(permutations(places, len(rows))))


def all_patterns(n_tips):
    """(n_tips, 4^n_tips) states."""
    return np.array(list(product(range(4), repeat=n_tips))).T
