"""What every model comes to at given parameter values."""

from typing import NamedTuple

import numpy as np

from .autodiff import Number


class StateSpace(NamedTuple):
    """The states of a Markov chain and the changes it can make."""

    shown: np.ndarray  # (n_states,), the observable state that a tip in each state shows
    sources: np.ndarray  # (n_rates,)
    targets: np.ndarray  # (n_rates,)

    @property
    def n_states(self) -> int:
        return len(self.shown)


class Classes(NamedTuple):
    """Site classes on one state space.

    On branch b, class k runs the matrix `rates[matrices[k, b]]` for `times[clocks[k, b]]`.
    The two index arrays are structure, the same at all parameter values. Classes that agree on a
    subtree share the work for it.

    With `blend`, each site on each branch draws afresh one of the matrices from `matrices[k, b]`
    on, with those weights.

    If `is_discrete`, `rates` are the transition matrices themselves, (n_matrices, n_states,
    n_states) with a row for each state above the branch, and the times are not used.
    """

    space: StateSpace
    matrices: np.ndarray  # (n_classes, n_branches)
    clocks: np.ndarray  # (n_classes, n_branches)
    rates: Number  # (n_matrices, n_rates), off the diagonal
    times: Number  # (n_times,)
    roots: Number  # (n_classes, n_states), or (n_states,) for all
    blend: Number | None = None
    is_discrete: bool = False


class Slopes(NamedTuple):
    """The gradient of lnL in the numbers of one group of classes."""

    rates: np.ndarray
    times: np.ndarray
    roots: np.ndarray
    blend: np.ndarray


class Process(NamedTuple):
    """A mixture: each site belongs to one class, over the whole tree."""

    weights: Number  # (n_classes,), running through the groups in turn
    groups: tuple[Classes, ...]
    # Whether each class is reversible and at equilibrium, so that the root may lie anywhere.
    reversible: bool = True
