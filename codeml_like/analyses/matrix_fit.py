"""What a fitted rate matrix says beyond omega: frequencies, fitnesses, omegas of amino acids."""

from typing import NamedTuple

import numpy as np

from ..engine.parameters import Values
from ..models.codon_matrix import CodonMatrix
from ..models.fitted_frequencies import FittedFrequencies
from ..models.fixation import fixation_ratio
from .gene import Objective

STRONG = 2.0  # the size of 2Ns from which a mutation counts as good or bad
_N_BINS = 21


class Selection(NamedTuple):
    """Selection on codon usage (Yang & Nielsen 2008). Arrays over changes are (n_pairs, 2): from
    the later codon of a pair to the earlier, and back.
    """

    codons: np.ndarray  # the state that each change starts from
    coefficients: np.ndarray  # 2Ns
    # The flow of mutations, where a transversion to G has rate 1; of those that selection on
    # codons lets through; and, if sites share an omega, of those that it lets through too.
    flows: tuple[np.ndarray, ...]
    bins: np.ndarray  # the centres, in 2Ns
    histograms: np.ndarray  # (n_flows, n_bins)
    advantageous: float  # shares of all mutations
    good: float
    bad: float
    means: tuple[float, float, float]  # of |2Ns|, and of positive and negative 2Ns


class MatrixFit(NamedTuple):
    frequency_model: str
    bases: np.ndarray  # (0, 1 or 3 positions, 4), fitted frequencies or the mutation bias
    codons: np.ndarray | None  # (n_states,), unless they are simply counted
    amino_acids: np.ndarray | None  # (20,), if they are estimated
    fitnesses: np.ndarray | None  # (n_states,), if they are estimated; the last codon's is 0
    selection: Selection | None  # under FMutSel
    pair_classes: np.ndarray | None  # (20, 20) under aaDist = 7, with -1 for no class


def matrix_fit(objective: Objective, values: Values) -> MatrixFit:
    matrix, model = objective.gene.matrix, objective.by_replacement
    name, is_estimated = matrix.options.frequencies, matrix.options.estimates_frequencies
    classes = model.classes if model and model.replacements.form == "classes" else None
    if not matrix.fitted:
        return MatrixFit(name, np.zeros((0, 4)), None, None, None, None, classes)
    frequencies, bases = (
        matrix.fitted.at(values).frequencies,
        matrix.fitted.base_frequencies(values),
    )
    amino_acids = fitnesses = None
    if is_estimated and matrix.fitted.has_selection:
        fitnesses = np.log(frequencies / bases[0, matrix.code.bases].prod(axis=1))
        fitnesses -= fitnesses[-1]
    if is_estimated and name == "FMutSel0":
        amino_acids = np.bincount(matrix.code.amino_acid_numbers, frequencies, 20)
    selection = _selection(objective, matrix.fitted, values) if name == "FMutSel" else None
    codons = frequencies if is_estimated or name == "FMutSel0" else None
    return MatrixFit(name, bases, codons, amino_acids, fitnesses, selection, classes)


def _pairs(matrix: CodonMatrix) -> np.ndarray:
    """(n_pairs, 2), the rates of the single changes between two codons."""
    _, sources, targets = matrix.space
    rate_of = np.zeros((matrix.space.n_states,) * 2, dtype=np.intp)
    rate_of[sources, targets] = np.arange(len(sources))
    down = np.flatnonzero((sources > targets) & (matrix.n_hits == 1))
    return np.column_stack([down, rate_of[targets[down], sources[down]]])


def _selection(objective: Objective, fitted: FittedFrequencies, values: Values) -> Selection:
    matrix, pairs = objective.gene.matrix, _pairs(objective.gene.matrix)
    sources, targets = matrix.space.sources[pairs], matrix.space.targets[pairs]
    frequencies, _, fitnesses = fitted.at(values)
    coefficients = fitnesses[targets] - fitnesses[sources]

    bases, bias = matrix.code.bases, fitted.base_frequencies(values)[0]
    new_bases = (bases[targets] * (bases[targets] != bases[sources])).sum(axis=2)
    mutations = frequencies[sources] * matrix.exchanges(values)[pairs] * (bias / bias[3])[new_bases]
    flows = [mutations, mutations * fixation_ratio(coefficients)]
    if not objective.model.has_site_classes:
        omegas = objective.mixture(values).mean_omegas[0]
        if objective.by_replacement:
            omegas = objective.by_replacement.rate_omegas(values)[0, pairs]
        amino_acids = matrix.code.amino_acids
        flows.append(flows[1] * np.where(amino_acids[sources] == amino_acids[targets], 1, omegas))

    width = 2 * max(coefficients.max(), 1e-9) / _N_BINS
    places = np.clip(coefficients.ravel() / width + _N_BINS / 2, 0, _N_BINS - 1).astype(np.intp)
    histograms = [np.bincount(places, _shares(flow).ravel(), _N_BINS) for flow in flows]
    shares = _shares(mutations)
    gain, loss = (_shares(mutations * (sign * coefficients > 0)) for sign in (1, -1))
    return Selection(
        sources,
        coefficients,
        tuple(flows),
        width * (np.arange(_N_BINS) - _N_BINS // 2),
        np.array(histograms),
        shares[coefficients > 0].sum(),
        shares[coefficients > STRONG].sum(),
        shares[coefficients < -STRONG].sum(),
        (
            (shares * np.abs(coefficients)).sum(),
            (gain * coefficients).sum(),
            (loss * coefficients).sum(),
        ),
    )


def _shares(flow: np.ndarray) -> np.ndarray:
    return flow / (flow.sum() or 1)
