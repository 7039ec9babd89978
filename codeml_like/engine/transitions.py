"""The transition matrices of site classes, as plain arrays with a row for each state above."""

from collections.abc import Iterator

import numpy as np

from .process import Classes
from .workspace import DOUBLE, Workspace, aligned_zeros, padded


def transition_matrices(classes: Classes, workspace: Workspace) -> np.ndarray:
    """(n_branches, n_classes, n_states, n_states)."""
    if classes.is_discrete:
        return np.asarray(classes.rates)[classes.matrices.T]
    total = _zeros(classes)
    for member, _, matrices in _weighted_parts(classes, workspace):
        total[:, member] += matrices
    return total


def transition_slopes(classes: Classes, workspace: Workspace) -> np.ndarray:
    """The derivatives of `transition_matrices` in the logs of their times."""
    space, total = classes.space, _zeros(classes)
    for member, rates, matrices in _weighted_parts(classes, workspace):
        times = classes.times[classes.clocks[member]]
        generators = np.zeros(matrices.shape)
        generators[:, space.sources, space.targets] = rates * times[:, None]
        total[:, member] += generators @ matrices - generators.sum(axis=2, keepdims=True) * matrices
    return total


def _zeros(classes: Classes) -> np.ndarray:
    return np.zeros((*classes.matrices.T.shape, *[classes.space.n_states] * 2))


def _weighted_parts(
    classes: Classes, workspace: Workspace
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each class and each part of a blend: the class, and by branch the rates and P."""
    n_states, n_branches = classes.space.n_states, classes.matrices.shape[1]
    rates, times = (np.ascontiguousarray(x, dtype=float) for x in (classes.rates, classes.times))
    store = aligned_zeros(n_branches * n_states * padded(n_states), DOUBLE.dtype)
    stored = store.reshape(n_branches, n_states, -1)[:, :, :n_states].swapaxes(1, 2)
    exponentiator = workspace.exponentiator(classes.space, DOUBLE)
    rows = n_states * np.arange(n_branches)
    for member, (matrices, clocks) in enumerate(zip(classes.matrices, classes.clocks, strict=True)):
        for part, weight in enumerate([1.0] if classes.blend is None else classes.blend):
            wanted = np.column_stack([matrices + part, clocks, rows]).astype(np.intp)
            exponentiator.forward(rates, times, wanted[matrices.argsort(kind="stable")], store)
            yield member, rates[matrices + part], weight * stored
