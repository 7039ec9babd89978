"""A fit with one partition, in the terms that passes over its tree need."""

import numpy as np

from ...engine.optimiser import Summit
from ...engine.parameters import LENGTHS
from ...engine.process import Classes
from ...engine.transitions import transition_matrices
from ..site_objective import SiteObjective

FREE_TIMINGS = ("ignore", "start")  # under which every branch length is a parameter


class Fitted:
    def __init__(self, objective: SiteObjective, summit: Summit) -> None:
        self.objective, self.summit = objective, summit
        self.tree = objective.tree
        self.patterns = objective.data.parts[0].patterns
        self.lengths = objective.with_lengths(summit.values)[LENGTHS]
        self._space = objective.chains[0].space
        self._rates, self._frequencies = objective.chains[0].at(summit.values)
        weights, self._speeds = objective.model.rate_classes(summit.values)
        self.at_root = np.outer(weights, self._frequencies)  # (n_classes, n_states)
        self.by_branch = self.transitions(self.lengths)

    def transitions(self, lengths: np.ndarray) -> np.ndarray:
        """(n_lengths, n_classes, n_states, n_states), with a row for each state above."""
        times = np.outer(self._speeds, lengths)
        clocks = np.arange(times.size).reshape(times.shape)
        classes = Classes(
            self._space, 0 * clocks, clocks, self._rates[None], times.ravel(), self._frequencies
        )
        return transition_matrices(classes, self.objective.data.workspace)
