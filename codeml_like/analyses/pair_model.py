"""The codon matrix in the form that the kernel of pairs takes, for many pairs at once."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..models.clocks import MAX_LENGTH
from ..models.codon_matrix import CodonMatrix, MatrixOptions
from ..models.frequencies import base_products, corrected_bases
from .job import Job
from .nei_gojobori import pair_table

_WIDTH = 64  # of the kernel's matrices
# The bounds are codeml's for pairs.
_LENGTH, _KAPPA, _EXCHANGE, _OMEGA = (1e-5, MAX_LENGTH), (0.4, 999.0), (0.01, 999.0), (0.001, 99.0)


class Structure(NamedTuple):
    """The rate of a change is arrivals[slot], times parameter `kind` unless that is 0, times omega
    unless the change is synonymous.
    """

    n_states: int
    sources: np.ndarray  # (n_changes,), in ascending order
    targets: np.ndarray
    slots: np.ndarray
    kinds: np.ndarray
    is_synonymous: np.ndarray
    has_base: np.ndarray  # (n_states, 12), by position and base
    bases: np.ndarray  # (n_states, 3)
    differences: np.ndarray  # synonymous and nonsynonymous, between any two states


_structures: dict[tuple[int, bool, bool], Structure] = {}


def pair_structure(options: MatrixOptions, alignment: CodonAlignment) -> Structure:
    key = (alignment.code.number, options.general, options.frequencies.endswith("MG"))
    if key not in _structures:
        _structures[key] = _read_structure(alignment, *key[1:])
    return _structures[key]


def _read_structure(alignment: CodonAlignment, general: bool, by_base: bool) -> Structure:
    """With equal frequencies and exchange rates of 2, 3, ..., each rate shows its own kind."""
    code = alignment.code
    matrix = CodonMatrix(MatrixOptions("Fequal", general), alignment, alignment.codons[:1])
    exchange = matrix.parameters[0]
    rates = matrix.rates({exchange.name: np.arange(exchange.n_elements) + 2.0})
    kinds = np.rint((rates.synonymous + rates.nonsynonymous) / matrix.frequencies[0]) - 1
    sources, targets = matrix.space.sources, matrix.space.targets
    position = (code.bases[sources] != code.bases[targets]).argmax(axis=1)
    slots = 4 * position + code.bases[targets, position] if by_base else targets
    n_states = len(code.bases)
    differences = np.zeros((_WIDTH, _WIDTH, 2))
    differences[:n_states, :n_states] = pair_table(code)[:, :, 3:]
    sources, targets, slots, kinds = (x.astype(np.intc) for x in (sources, targets, slots, kinds))
    is_synonymous = (rates.synonymous > 0).astype(np.uint8)
    has_base = np.equal.outer(code.bases, range(4)).reshape(n_states, 12).astype(float)
    return Structure(
        n_states, sources, targets, slots, kinds, is_synonymous, has_base, code.bases, differences
    )


def pair_bounds(job: Job) -> np.ndarray:
    """(2, n_parameters): the lower and upper bounds of t, the exchange rates and omega."""
    return _bounds(job.matrix.general, job.matrix.fixed_kappa, job.models[0].fixed_omega)


@cache
def _bounds(general: bool, kappa: float | None, omega: float | None) -> np.ndarray:
    exchange = [_EXCHANGE] * 5 if general else [_KAPPA]
    if kappa is not None:
        exchange = [(kappa, kappa)]
    return np.array([_LENGTH, *exchange, _OMEGA if omega is None else (omega, omega)]).T


def pair_frequencies(
    model: str, structure: Structure, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The equilibrium and the arrivals, from each pair's row of counts of codons.

    This is models/frequencies.py for data without ambiguities, with an axis for the pairs.
    """
    if model in ("Fequal", "Fcodon"):
        weights = counts if model == "Fcodon" else np.ones(counts.shape)
        frequencies = weights / weights.sum(axis=1, keepdims=True)
        return frequencies, frequencies
    table = (counts @ structure.has_base / counts.sum(axis=1, keepdims=True)).reshape(-1, 3, 4)
    if model.startswith("F1x4"):
        table = table.mean(axis=1, keepdims=True).repeat(3, axis=1)
    if model.startswith("CF3x4"):
        table = corrected_bases(table, structure.bases)
    weights = base_products(table, structure.bases)
    frequencies = weights / weights.sum(axis=1, keepdims=True)
    return frequencies, table.reshape(-1, 12) if model.endswith("MG") else frequencies
