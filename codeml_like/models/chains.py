"""Models in which all sites of a partition share one rate matrix, and differ only in rate."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..engine.autodiff import Number, join, plain
from ..engine.parameters import Parameter, Values
from ..engine.process import StateSpace
from .distributions import NO_VARIATION, gamma_means, gamma_shape


class AminoAcidInputs(NamedTuple):
    """What the matrices of amino acids take from outside the alignment. Tuples keep it hashable.

    Numbers for pairs run along the lower triangle, row by row.
    """

    code: int = 0  # the genetic code
    rate_file: str = ""  # as the user wrote it
    exchangeabilities: tuple[float, ...] = ()
    frequencies: tuple[float, ...] = ()
    distance_file: str = ""
    distances: tuple[float, ...] = ()  # at most 1
    is_linear: bool = False  # the fall of a rate with distance; otherwise it is geometric


class ChainModel(NamedTuple):
    """A model before it meets the data."""

    family: str  # names the rate matrix
    n_gamma: int = 0  # classes of gamma rates; 0 for none
    has_invariant: bool = False
    estimates_frequencies: bool = False
    fixed_kappa: float | None = None
    fixed_shape: float | None = None
    citation: str = ""
    amino_acids: AminoAcidInputs | None = None

    @property
    def name(self) -> str:
        return self.family + "+I" * self.has_invariant + "+G" * bool(self.n_gamma)

    @property
    def n_classes(self) -> int:
        return max(self.n_gamma, 1) + self.has_invariant

    @property
    def rate_parameters(self) -> tuple[Parameter, ...]:
        shape = gamma_shape("shape", 0.005)
        if self.fixed_shape is not None:
            shape = shape.fixed_at(self.fixed_shape)
        invariant = Parameter("p_invariant", 0.0, 0.9999)
        return (shape,) * bool(self.n_gamma) + (invariant,) * self.has_invariant

    def rate_classes(self, values: Values) -> tuple[Number, Number]:
        """Weights, and rates of mean 1. Invariant sites are the last class."""
        n_moving = max(self.n_gamma, 1)
        weights = np.full(n_moving, 1 / n_moving)
        rates = gamma_means(values["shape"], n_moving) if self.n_gamma else np.ones(1)
        if not self.has_invariant:
            return weights, rates
        moving = 1 - values["p_invariant"]
        return join(weights * moving, values["p_invariant"]), join(rates / moving, 0.0)


EQUAL_RATES = {"shape": np.float64(NO_VARIATION), "p_invariant": np.float64(0)}


class Chain:
    """The rate matrix of one partition, as a function of its parameters."""

    space: StateSpace
    rate_parameters: tuple[Parameter, ...] = ()
    frequency_parameters: tuple[Parameter, ...] = ()
    n_counted = 0  # frequencies that are taken from the data, and so are not among np
    is_reversible = True

    def unscaled(self, values: Values) -> tuple[Number, Number]:
        """The rates of the space's changes, and the frequencies at the root."""
        raise NotImplementedError

    def nearest(self, rates: np.ndarray, frequencies: np.ndarray) -> Values:
        """The values that come closest to a matrix, (n_states, n_states), of any scale."""
        raise NotImplementedError

    def other_starts(self, n_changes: float) -> list[Values]:
        """Besides the values nearest to the data, which show about `n_changes` substitutions."""
        return []

    def at(self, values: Values) -> tuple[Number, Number]:
        """Like `unscaled`, but with one change in a unit of time."""
        rates, frequencies = self.unscaled(values)
        at_sources = frequencies[self.space.sources]
        if not plain(frequencies).all():
            # A state that never occurs has no exits, which would only make the matrix stiff.
            rates = rates * (plain(at_sources) > 0)
        # The floor keeps the scale defined when the frequencies leave no change possible.
        return rates / (at_sources @ rates + 1e-30), frequencies

    def matrix(self, rates: np.ndarray) -> np.ndarray:
        """Q, whose rows add up to 0."""
        matrix = np.zeros((self.space.n_states,) * 2)
        matrix[self.space.sources, self.space.targets] = rates
        return matrix - np.diag(matrix.sum(axis=1))


@cache
def all_changes(n_states: int) -> StateSpace:
    return StateSpace(np.arange(n_states), *np.nonzero(1 - np.eye(n_states)))
