"""Distances between all pairs of amino-acid sequences."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..data.messages import Warn, counted
from ..data.sites import SiteAlignment
from ..engine import _amino_acid_pairs as kernel
from ..engine.workspace import Workspace
from ..models.amino_acid import N_STATES, amino_acid_chain, symmetric
from ..models.chains import ChainModel

LONGEST = 19.0  # as in codeml
MOST_JUMPS = 2000.0  # time times the fastest rate; beyond, the kernel's powers do not reach
N_RATES = 96  # at which the weights of those powers are fitted
ROUNDING = 1e-15  # the error that a matrix gains from each factor


class SlopeTable(NamedTuple):
    """The slope of a site's lnL in log time, as polynomials over overlapping windows."""

    slopes: np.ndarray  # (n_windows, state, state, power), for a place from -1 to 1 in the window
    first_centre: float
    starts: np.ndarray  # the log time at which each number of changes is expected


class WeightTable(NamedTuple):
    """The weights of the kernel's matrix powers, over windows of log(time * fastest rate).

    They are held for orthogonalised terms, so that a fit can be cut short after any of them.
    """

    polynomials: np.ndarray  # (n_windows, power, term), in the distance from the window's centre
    errors: np.ndarray  # (n_windows, term): the largest, on stopping at this term
    to_terms: np.ndarray  # (orthogonalised term, term)
    first_centre: float


class Rates(NamedTuple):
    """What the pairs' own rate matrices are made from."""

    exchange: np.ndarray
    exit_sums: np.ndarray  # (n_sequences, state): counts @ exchange
    margins: np.ndarray  # a diagonal that makes `exchange` positive semidefinite


def raw_distances(alignment: SiteAlignment) -> Iterator[np.ndarray]:
    """The share of characters in which each sequence differs from those before it."""
    codes = np.ascontiguousarray(alignment.codes, dtype=np.uint8)
    for sequence in range(len(codes)):
        yield kernel.differences(codes, sequence) / alignment.n_sites


def pair_distances(
    alignment: SiteAlignment, model: ChainModel, workspace: Workspace, warn: Warn
) -> list[np.ndarray]:
    """By maximum likelihood, from each sequence to those before it. There must be no gaps."""
    states = np.ascontiguousarray(alignment.states, dtype=np.uint8)
    # Close samples often repeat a sequence.
    numbers: dict[bytes, int] = {}
    kinds = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in states])
    distinct = states[np.unique(kinds, return_index=True)[1]]
    rows = workspace.map(_row_solver(distinct, model), range(len(distinct)))
    if len(distinct) < len(states):
        rows = _with_repeats(rows, kinds)
    if n_saturated := sum(int((own > 0.999 * LONGEST).sum()) for own in rows):
        warn(f"saturation leaves {counted(n_saturated, 'pair')} at the limit of {LONGEST:g}.")
    return rows


def _with_repeats(rows: list[np.ndarray], kinds: np.ndarray) -> list[np.ndarray]:
    """The distances of all sequences, from those between their distinct kinds."""
    square = np.zeros((len(rows), len(rows)))
    for kind, row in enumerate(rows):
        square[kind, :kind] = square[:kind, kind] = row
    return [square[kind][kinds[:sequence]] for sequence, kind in enumerate(kinds)]


def _row_solver(states: np.ndarray, model: ChainModel) -> Callable[[int], np.ndarray]:
    """A function for the distances from a sequence to those before it."""
    counts = np.array([np.bincount(row, minlength=N_STATES) for row in states], dtype=float)
    chain = amino_acid_chain(model, counts.sum(axis=0) / counts.sum())
    exchange, shape = symmetric(chain.exchange({})), model.fixed_shape or 0.0
    values, vectors = _spectra(exchange, chain.frequencies[None])
    table = _slope_table(values[0], vectors[0], chain.frequencies, shape, states.shape[1])
    pairs = kernel.Pairs(states, counts, table, shape, LONGEST)
    if not chain.n_counted:
        return lambda own: pairs.with_spectra(own, np.arange(own), values, vectors, True)
    if model.family == "EqualInput":
        return lambda own: pairs.with_equal_input(own)
    rates = Rates(exchange, counts @ exchange, _margins(exchange))
    weights = _weight_table(shape, states.shape[1])

    def row(sequence: int) -> np.ndarray:
        found = pairs.with_own_frequencies(sequence, rates, weights)
        if len(left := np.flatnonzero(np.isnan(found))):
            spectra = _spectra(exchange, (counts[left] + counts[sequence]) / (2 * states.shape[1]))
            found[left] = pairs.with_spectra(sequence, left, *spectra, False)
        return found

    return row


def _spectra(exchange: np.ndarray, frequencies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of frequencies, the eigenvalues and vectors of the symmetrised rate matrix."""
    roots, exits = np.sqrt(frequencies), frequencies @ exchange
    matrices = roots[:, :, None] * exchange * roots[:, None]
    matrices[:, range(N_STATES), range(N_STATES)] = -exits
    values, vectors = np.linalg.eigh(matrices)
    speeds = (frequencies * exits).sum(axis=1, keepdims=True)
    return values.clip(max=0) / (speeds + 1e-30), np.ascontiguousarray(vectors)


def _margins(exchange: np.ndarray) -> np.ndarray:
    """They bound a pair's eigenvalues more tightly than Gershgorin's discs, which saves terms."""
    norms = np.linalg.norm(exchange, axis=1) + 1e-30
    return -np.linalg.eigvalsh(exchange / np.sqrt(np.outer(norms, norms)))[0] * norms


def _chebyshev_nodes(n_nodes: int) -> np.ndarray:
    return np.cos(np.pi * (np.arange(n_nodes) + 0.5) / n_nodes)


def _decays(rates: np.ndarray, shape: float) -> tuple[np.ndarray, np.ndarray]:
    """For eigenvalues times time: those of P - I, and their slopes in log time."""
    exponents = rates
    if shape:
        exponents, rates = -shape * np.log1p(-rates / shape), rates / (1 - rates / shape)
    return np.expm1(exponents), np.exp(exponents) * rates


def _weight_table(shape: float, n_sites: int) -> WeightTable:
    values = (_chebyshev_nodes(N_RATES) - 1) / 2  # eigenvalues, as shares of the fastest rate
    powers = np.sort(np.outer([2, 3], 2 ** np.arange(kernel.SERIES_LENGTH)), axis=None)
    powers = np.append(1, powers)[: kernel.SERIES_LENGTH]
    terms = np.expm1(np.outer(np.log1p(kernel.SERIES_STRIDE * values), powers))
    orthogonal, triangle = np.linalg.qr(terms)

    centres = np.arange(-np.log(n_sites), np.log(MOST_JUMPS), kernel.WINDOW_SPACING)
    offsets = _chebyshev_nodes(kernel.N_WEIGHT_POWERS) * kernel.WINDOW_SPACING / 2
    decays, slopes = _decays(np.exp(centres[:, None] + offsets)[..., None] * values, shape)
    polynomials = np.linalg.solve(np.vander(offsets, increasing=True), decays @ orthogonal)
    # The slope is the harder to fit, and most so late in a window.
    latest = slopes[:, offsets.argmax(), :, None]
    fits = np.cumsum((latest * orthogonal).sum(axis=1, keepdims=True) * orthogonal, axis=2)
    errors = np.abs(fits - latest).max(axis=1) + ROUNDING * powers
    return WeightTable(polynomials, errors, np.linalg.inv(triangle).T.copy(), centres[0])


def _slope_table(
    values: np.ndarray, vectors: np.ndarray, frequencies: np.ndarray, shape: float, n_sites: int
) -> SlopeTable:
    centres = np.arange(
        -np.log(n_sites), np.log(LONGEST) + kernel.WINDOW_SPACING, kernel.WINDOW_SPACING
    )
    nodes = _chebyshev_nodes(kernel.N_TERMS)
    log_times = centres[:, None] + kernel.WINDOW_REACH * nodes
    decays, decay_slopes = _decays(np.exp(log_times)[..., None] * values, shape)
    terms = np.einsum("ik,jk->kij", vectors, vectors)
    chances = np.eye(N_STATES) + np.tensordot(decays, terms, 1)
    slopes = np.divide(
        np.tensordot(decay_slopes, terms, 1),
        chances,
        out=np.ones_like(chances),  # as for one change
        where=chances > kernel.LEAST_CHANCE,
    )
    to_powers = np.linalg.inv(np.vander(nodes, increasing=True))
    expected = 1 - chances[:, 0].diagonal(axis1=1, axis2=2) @ frequencies
    # A start on the plateau of saturation would have no slope to follow.
    raw = np.linspace(0, 1, n_sites + 1).clip(1 / n_sites, 0.95 * (1 - frequencies @ frequencies))
    starts = np.interp(np.log(raw + 1e-30), np.log(expected.clip(1e-30)), log_times[:, 0])
    return SlopeTable(np.tensordot(slopes, to_powers, (1, 1)), centres[0], starts)
