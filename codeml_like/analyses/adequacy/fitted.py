"""A fit with one partition, in the terms that passes over its tree need."""

import numpy as np
from scipy.linalg import expm

from ...engine.optimiser import Summit
from ...engine.parameters import LENGTHS
from ..site_objective import SiteObjective


class Fitted:
    def __init__(self, objective: SiteObjective, summit: Summit) -> None:
        self.objective, self.summit = objective, summit
        self.tree = objective.tree
        self.patterns = objective.data.parts[0].patterns
        self.lengths = objective.with_lengths(summit.values)[LENGTHS]
        chain = objective.chains[0]
        rates, frequencies = chain.at(summit.values)
        weights, speeds = objective.model.rate_classes(summit.values)
        self.at_root = np.outer(weights, frequencies)  # (n_classes, n_states)
        self._matrices = speeds[:, None, None] * chain.matrix(rates)
        self.by_branch = self.transitions(self.lengths)

    def transitions(self, lengths: np.ndarray) -> np.ndarray:
        """(n_lengths, n_classes, n_states, n_states), with a row for each state above."""
        return np.maximum(expm(lengths[:, None, None, None] * self._matrices), 0)
