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
        own, others = states[sequence], states[:sequence]
        if not chain.n_counted:
            return _amino_acid_pairs.by_eigenvectors(own, others, *shared, shape, LONGEST)
        frequencies = (shares[:sequence] + shares[sequence]) / 2
        found = _amino_acid_pairs.by_powers(own, others, exchange, frequencies, shape, LONGEST)
        if (is_far := np.isnan(found)).any():
            spectra = _spectra(exchange, frequencies[is_far])
            found[is_far] = _amino_acid_pairs.by_eigenvectors(
                own, others[is_far], *spectra, shape, LONGEST
            )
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
    return values / (speeds + 1e-30), np.ascontiguousarray(vectors)
