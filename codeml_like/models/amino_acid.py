"""The rate matrices of amino acids: q_ij = s_ij pi_j, with exchangeabilities s (Yang, Nielsen &
Hasegawa 1998). Numbers for pairs run along the lower triangle, row by row.
"""

from functools import cache

import numpy as np

from ..data.genetic_code import AMINO_ACIDS, genetic_code
from ..engine.autodiff import Number, derive, join, plain
from ..engine.parameters import Parameter, Values
from .chains import AminoAcidInputs, Chain, ChainModel, all_changes

_YANG = "Yang, Nielsen & Hasegawa 1998, Mol. Biol. Evol. 15:1600"
# By codeml's numbers.
FAMILIES = {
    0: "Poisson",
    1: "EqualInput",
    2: "Empirical",
    3: "Empirical_F",
    6: "FromCodon",
    8: "REVaa_0",
    9: "REVaa",
}
EMPIRICAL = ("Empirical", "Empirical_F")
ESTIMATED = ("REVaa_0", "REVaa")
WITH_GIVEN_FREQUENCIES = ("Poisson", "Empirical")
WITHOUT_PARAMETERS = ("Poisson", "EqualInput", *EMPIRICAL)
SPECIAL_CASES = {
    "EqualInput": ("Poisson",),
    "Empirical_F": ("Empirical",),
    "REVaa_0": ("FromCodon",),
    "REVaa": (*WITHOUT_PARAMETERS, "FromCodon", "REVaa_0"),
}

N_STATES = len(AMINO_ACIDS)
PAIRS = np.tril_indices(N_STATES, -1)
_N_PAIRS = len(PAIRS[0])
_SPACE = all_changes(N_STATES)
_LOWEST, _HIGHEST = 1e-4, 999.0
_RANDOM_STARTS, _RANDOM_STARTS_IF_SPARSE = 3, 8


def symmetric(by_pair: np.ndarray) -> np.ndarray:
    matrix = np.zeros((N_STATES, N_STATES), by_pair.dtype)
    matrix[PAIRS] = by_pair
    return matrix + matrix.T


_PAIR = symmetric(np.arange(_N_PAIRS))
_PAIR_OF_RATE = _PAIR[_SPACE.sources, _SPACE.targets]
_REFERENCE = _PAIR[AMINO_ACIDS.index("V"), AMINO_ACIDS.index("I")]


def citation(family: str, inputs: AminoAcidInputs) -> str:
    if family in EMPIRICAL:
        return f"the matrix in {inputs.rate_file}; cite its authors"
    return f"as in {_YANG}" if family in WITHOUT_PARAMETERS else _YANG


def amino_acid_chain(model: ChainModel, observed: np.ndarray) -> AminoAcidChain:
    kind = _Estimated if model.family in ESTIMATED else AminoAcidChain
    return (_FromCodon if model.family == "FromCodon" else kind)(model, observed)


def exchangeabilities(model: ChainModel, values: Values) -> np.ndarray:
    """By pair, at the values of one partition."""
    return amino_acid_chain(model, np.full(N_STATES, 1 / N_STATES)).exchange(values)


class AminoAcidChain(Chain):
    """By itself, one with fixed exchangeabilities."""

    space = _SPACE

    def __init__(self, model: ChainModel, observed: np.ndarray) -> None:
        assert model.amino_acids
        self._inputs, self.frequencies = model.amino_acids, observed
        is_empirical = model.family in EMPIRICAL
        self._fixed = np.array(self._inputs.exchangeabilities if is_empirical else [1.0] * _N_PAIRS)
        if model.family not in WITH_GIVEN_FREQUENCIES:
            self.n_counted = N_STATES - 1
        elif is_empirical:
            self.frequencies = np.array(self._inputs.frequencies)
        else:
            self.frequencies = np.full(N_STATES, 1 / N_STATES)

    def exchange(self, values: Values) -> Number:
        return self._fixed

    def unscaled(self, values: Values) -> tuple[Number, Number]:
        rates = self.exchange(values)[_PAIR_OF_RATE] * self.frequencies[_SPACE.targets]
        return rates, self.frequencies

    def nearest(self, rates: np.ndarray, frequencies: np.ndarray) -> Values:
        return self._nearest((rates / (frequencies + 1e-12))[PAIRS] + 1e-12)

    def _nearest(self, by_pair: np.ndarray) -> Values:
        return {}


@cache
def _single_steps(code_number: int) -> np.ndarray:
    """(2, n_pairs): the shares of codon pairs that one transition, or one transversion, joins."""
    code = genetic_code(code_number)
    first, second = code.bases[:, None], code.bases
    is_step = (first != second).sum(axis=2) == 1
    is_transition = (first // 2 == second // 2).all(axis=2)
    members = np.eye(N_STATES)[code.amino_acid_numbers]
    members /= np.maximum(members.sum(axis=0), 1)
    kinds = (is_step & is_transition, is_step & ~is_transition)
    return np.array([(members.T @ kind @ members)[PAIRS] for kind in kinds])


class _FromCodon(AminoAcidChain):
    """Rates that follow from the genetic code, and perhaps fall with chemical distance."""

    def __init__(self, model: ChainModel, observed: np.ndarray) -> None:
        super().__init__(model, observed)
        self._steps = _single_steps(self._inputs.code)
        self._distances = np.array(self._inputs.distances)
        kappa = Parameter("kappa", _LOWEST, _HIGHEST, midpoint=3.0)
        if model.fixed_kappa is not None:
            kappa = kappa.fixed_at(model.fixed_kappa)
        slope = Parameter("b", _LOWEST, _HIGHEST, midpoint=3.0)
        if self._inputs.is_linear:
            slope = Parameter("b", _LOWEST, 1 - 1e-8)
        self.rate_parameters = (kappa, *[slope] * bool(self._inputs.distances))

    def exchange(self, values: Values) -> Number:
        rates = values["kappa"] * self._steps[0] + self._steps[1]
        if not self._inputs.distances:
            return rates
        fall = values["b"] * self._distances
        if self._inputs.is_linear:
            return rates * (1 - fall)
        kept = np.exp(-plain(fall))
        return rates * derive(kept, (fall, lambda adjoint: -adjoint * kept))

    def _nearest(self, by_pair: np.ndarray) -> Values:
        """Usual values, since differences between amino acids say little of kappa."""
        return {"kappa": 2.0, "b": 0.7 if self._inputs.is_linear else 2.0}


class _Estimated(AminoAcidChain):
    """Free exchangeabilities, of all pairs or of those one step apart, with V-I at 1."""

    def __init__(self, model: ChainModel, observed: np.ndarray) -> None:
        super().__init__(model, observed)
        is_free = (_single_steps(self._inputs.code).sum(axis=0) > 0) | (model.family == "REVaa")
        is_free[_REFERENCE] = False
        self._free, size = np.flatnonzero(is_free), int(is_free.sum())
        self._places = np.full(_N_PAIRS, size)  # among the free ones, then 0, then 1
        self._places[self._free], self._places[_REFERENCE] = range(size), size + 1
        # At its midpoint a pair would make half of all changes, if V-I is ten times as fast as
        # the average pair. On that scale the information is about the same for all.
        padded = observed + 0.002
        midpoints = 0.05 / np.outer(padded, padded)[PAIRS][self._free]
        self.rate_parameters = (Parameter("exchangeabilities", _LOWEST, _HIGHEST, size, midpoints),)

    def exchange(self, values: Values) -> Number:
        return join(values["exchangeabilities"], 0.0, 1.0)[self._places]

    def other_starts(self, n_changes: float) -> list[Values]:
        given = np.array(self._inputs.exchangeabilities)
        starts = [given + 0.05 * given.mean()] if len(given) else []
        # Where many rates are 0, a change can take several routes, each with an optimum of its own.
        is_sparse = n_changes < 2 * len(self._free)
        if is_sparse or len(self._free) < _N_PAIRS - 1:
            shape = (_RANDOM_STARTS_IF_SPARSE if is_sparse else _RANDOM_STARTS, _N_PAIRS)
            starts += [np.ones(_N_PAIRS), *np.random.default_rng(0).lognormal(0, 1, shape)]
        return [self._nearest(start) for start in starts]

    def _nearest(self, by_pair: np.ndarray) -> Values:
        return {"exchangeabilities": by_pair[self._free] / by_pair[_REFERENCE]}
