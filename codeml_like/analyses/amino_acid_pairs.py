"""Distances between all pairs of amino-acid sequences."""

from collections.abc import Iterator

import numpy as np

from ..data.messages import Warn, counted
from ..data.sites import SiteAlignment
from ..engine import _amino_acid_pairs
from ..engine.workspace import Workspace
from ..models.amino_acid import N_STATES, amino_acid_chain, symmetric
from ..models.chains import SiteModel

LONGEST = 19.0  # as in codeml


def raw_distances(alignment: SiteAlignment) -> Iterator[np.ndarray]:
    """The share of characters in which each sequence differs from those before it."""
    codes = np.ascontiguousarray(alignment.codes, dtype=np.uint8)
    for sequence in range(len(codes)):
        yield _amino_acid_pairs.differences(codes, sequence) / alignment.n_sites


def pair_distances(
    alignment: SiteAlignment, model: SiteModel, workspace: Workspace, warn: Warn
) -> list[np.ndarray]:
    """By maximum likelihood, from each sequence to those before it. There must be no gaps."""
    states = np.ascontiguousarray(alignment.states, dtype=np.uint8)
    shares = np.array([np.bincount(row, minlength=N_STATES) for row in states]) / states.shape[1]
    chain = amino_acid_chain(model, shares.mean(axis=0))
    exchange, shape = symmetric(chain.exchange({})), model.fixed_shape or 0.0
    shared = _spectra(exchange, chain.frequencies[None])

    def row(sequence: int) -> np.ndarray:
        spectra = shared
        if chain.n_counted and sequence:
            spectra = _spectra(exchange, (shares[:sequence] + shares[sequence]) / 2)
        return _amino_acid_pairs.distances(states, sequence, *spectra, shape, LONGEST)

    rows = workspace.map(row, range(len(states)))
    if n_saturated := sum(int((own > 0.999 * LONGEST).sum()) for own in rows):
        warn(f"saturation leaves {counted(n_saturated, 'pair')} at the limit of {LONGEST:g}.")
    return rows


def _spectra(exchange: np.ndarray, frequencies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of frequencies, the eigenvalues and vectors of the symmetrised rate matrix."""
    roots, exits = np.sqrt(frequencies), frequencies @ exchange
    if np.ptp(exchange[~np.eye(N_STATES, dtype=bool)]) == 0:
        # All eigenvalues but the first are equal, so any basis that starts with the roots will do.
        normal = roots + np.eye(N_STATES)[0]
        vectors = np.eye(N_STATES) - normal[:, :, None] * (normal / normal[:, :1])[:, None]
        values = np.tile(-exchange[0], (len(roots), 1))
    else:
        matrices = roots[:, :, None] * exchange * roots[:, None]
        matrices[:, range(N_STATES), range(N_STATES)] = -exits
        values, vectors = np.linalg.eigh(matrices)
    speeds = (frequencies * exits).sum(axis=1, keepdims=True)
    return values / (speeds + 1e-30), np.ascontiguousarray(vectors)
