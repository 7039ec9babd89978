"""The probability of every assignment of states to the inner nodes, by enumeration."""

from itertools import product

import numpy as np
from scipy.linalg import expm


def transition(classes, member, branch):
    if classes.is_discrete:
        return classes.rates[classes.matrices[member, branch]]
    space, total = classes.space, 0
    for part, weight in enumerate([1] if classes.blend is None else classes.blend):
        q = np.zeros((space.n_states, space.n_states))
        q[space.sources, space.targets] = classes.rates[classes.matrices[member, branch] + part]
        time = classes.times[classes.clocks[member, branch]]
        total = total + weight * expm((q - np.diag(q.sum(axis=1))) * time)
    return total


def assignments(patterns, tree, process):
    """By class: what the assignments show, (n, n_inner), and P(class, assignment, pattern)."""
    weights, n_inner = iter(process.weights), tree.n_branches + 1 - tree.n_tips
    for classes in process.groups:
        shown = classes.space.shown
        states = np.array(list(product(range(len(shown)), repeat=n_inner)))
        for member, root in enumerate(classes.roots * np.ones((len(classes.matrices), 1))):
            chances = np.outer(next(weights) * root[states[:, 0]], np.ones(patterns.n_patterns))
            for branch, (parent, child) in enumerate(zip(tree.parents, tree.children, strict=True)):
                rows = transition(classes, member, branch)[states[:, parent - tree.n_tips]]
                if child < tree.n_tips:
                    chances *= rows @ patterns.compatible[patterns.codes[child]][:, shown].T
                else:
                    chances *= rows[range(len(rows)), states[:, child - tree.n_tips]][:, None]
            yield shown[states], chances


def posteriors(patterns, tree, process):
    """Of the states, (n_inner, n_observable, n_patterns), and of the classes."""
    shown, by_class = zip(*assignments(patterns, tree, process), strict=True)
    shown, chances = np.concatenate(shown), np.concatenate(by_class)
    total = chances.sum(axis=0)
    states = [(shown == state).T @ chances for state in range(patterns.compatible.shape[1])]
    return np.stack(states, axis=1) / total, np.array([c.sum(axis=0) for c in by_class]) / total
