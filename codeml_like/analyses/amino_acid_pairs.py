"""Distances between all pairs of amino-acid sequences."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..data.messages import Warn, counted
from ..data.sites import SiteAlignment
from ..engine import _amino_acid_pairs as kernel
from ..engine.workspace import Workspace
from ..models.amino_acid import N_STATES, amino_acid_chain, symmetric
from ..models.chains import SiteModel

LONGEST = 19.0  # as in codeml


class SlopeTable(NamedTuple):
    """The slope of a site's lnL in log time, as polynomials over overlapping windows."""

    slopes: np.ndarray  # (n_windows, state, state, power), for a place from -1 to 1 in the window
    first_centre: float
    starts: np.ndarray  # the log time at which each number of changes is expected


def raw_distances(alignment: SiteAlignment) -> Iterator[np.ndarray]:
    """The share of characters in which each sequence differs from those before it."""
    codes = np.ascontiguousarray(alignment.codes, dtype=np.uint8)
    for sequence in range(len(codes)):
        yield kernel.differences(codes, sequence) / alignment.n_sites


def pair_distances(
    alignment: SiteAlignment, model: SiteModel, workspace: Workspace, warn: Warn
) -> list[np.ndarray]:
    """By maximum likelihood, from each sequence to those before it. There must be no gaps."""
    states = np.ascontiguousarray(alignment.states, dtype=np.uint8)
    counts = np.array([np.bincount(row, minlength=N_STATES) for row in states], dtype=float)
    chain = amino_acid_chain(model, counts.sum(axis=0) / counts.sum())
    exchange, shape = symmetric(chain.exchange({})), model.fixed_shape or 0.0
    values, vectors = _spectra(exchange, chain.frequencies[None])
    table = _slope_table(values[0], vectors[0], chain.frequencies, shape, states.shape[1])
    pairs = kernel.Pairs(states, counts, table, shape, LONGEST)

    def row(sequence: int) -> np.ndarray:
        if not chain.n_counted:
            return pairs.with_spectra(sequence, np.arange(sequence), values, vectors, True)
        if model.family == "EqualInput":
            return pairs.with_equal_input(sequence)
        found = pairs.with_own_frequencies(sequence, exchange)
        if len(left := np.flatnonzero(np.isnan(found))):
            spectra = _spectra(exchange, (counts[left] + counts[sequence]) / (2 * states.shape[1]))
            found[left] = pairs.with_spectra(sequence, left, *spectra, False)
        return found

    rows = workspace.map(row, range(len(states)))
    if n_saturated := sum(int((own > 0.999 * LONGEST).sum()) for own in rows):
        warn(f"saturation leaves {counted(n_saturated, 'pair')} at the limit of {LONGEST:g}.")
    return rows


def _spectra(exchange: np.ndarray, frequencies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of frequencies, the eigenvalues and vectors of the symmetrised rate matrix."""
    roots, exits = np.sqrt(frequencies), frequencies @ exchange
    matrices = roots[:, :, None] * exchange * roots[:, None]
    matrices[:, range(N_STATES), range(N_STATES)] = -exits
    values, vectors = np.linalg.eigh(matrices)
    speeds = (frequencies * exits).sum(axis=1, keepdims=True)
    return values.clip(max=0) / (speeds + 1e-30), np.ascontiguousarray(vectors)


def _slope_table(
    values: np.ndarray, vectors: np.ndarray, frequencies: np.ndarray, shape: float, n_sites: int
) -> SlopeTable:
    centres = np.arange(
        -np.log(n_sites), np.log(LONGEST) + kernel.WINDOW_SPACING, kernel.WINDOW_SPACING
    )
    nodes = np.cos(np.pi * (np.arange(kernel.N_TERMS) + 0.5) / kernel.N_TERMS)
    log_times = centres[:, None] + kernel.WINDOW_REACH * nodes
    exponents = rates = np.exp(log_times)[..., None] * values
    if shape:
        exponents, rates = -shape * np.log1p(-rates / shape), rates / (1 - rates / shape)
    terms = np.einsum("ik,jk->kij", vectors, vectors)
    chances = np.eye(N_STATES) + np.tensordot(np.expm1(exponents), terms, 1)
    slopes = np.divide(
        np.tensordot(np.exp(exponents) * rates, terms, 1),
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
