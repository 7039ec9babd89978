"""Frequencies counted from the data, as PAML counts them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..engine.patterns import Patterns

PAML_FREQUENCIES = ("Fequal", "F1x4", "F3x4", "Fcodon", "F1x4MG", "F3x4MG")
FREQUENCY_MODELS = (*PAML_FREQUENCIES, "CF3x4", "CF3x4MG")
MUTATION_SELECTION = ("FMutSel0", "FMutSel")  # these have parameters even without estFreq

# codeml stops here even where gappy data have not converged, and its lnL depends on that.
_MAX_ROUNDS = 20
_CONVERGED = 1e-8
_MAX_CORRECTIONS = 500


class Observed(NamedTuple):
    codons: np.ndarray  # (n_states,)
    by_position: np.ndarray  # (3, 4)
    bases: np.ndarray  # (4,), pooled over positions


def observed_frequencies(alignment: CodonAlignment, codons: np.ndarray) -> Observed:
    """In some rows of `alignment.codons`. Ambiguous codons are shared out by EM."""
    counts = np.zeros(len(alignment.spellings))
    for row in codons:
        counts += np.bincount(row, minlength=len(counts))
    is_plain = alignment.states >= 0
    base_sets = alignment.base_sets.astype(float)
    compatible = alignment.compatible.astype(float)
    plain_counts = counts * is_plain
    by_position = _normalised(np.einsum("s,spb->pb", plain_counts, base_sets))
    current = Observed(
        _normalised(plain_counts @ compatible), by_position, by_position.sum(axis=0) / 3
    )
    if not counts[~is_plain].any():
        return current
    for _ in range(_MAX_ROUNDS):
        previous = current
        current = Observed(
            _normalised(counts @ _shares(compatible, previous.codons)),
            _normalised(np.einsum("s,spb->pb", counts, _shares(base_sets, previous.by_position))),
            _normalised(np.einsum("s,spb->b", counts, _shares(base_sets, previous.bases))),
        )
        if all(np.linalg.norm(a - b) < _CONVERGED for a, b in zip(current, previous, strict=True)):
            break
    return current


def counted_frequencies(
    model: str, alignment: CodonAlignment, codons: np.ndarray
) -> tuple[Observed, np.ndarray]:
    """What `model` takes from some rows of `alignment.codons`, and its equilibrium."""
    observed, bases = observed_frequencies(alignment, codons), alignment.code.bases
    if model.startswith("CF3x4"):
        observed = stop_corrected(observed, bases)
    return observed, equilibrium(model, observed, bases)


def stop_corrected(observed: Observed, bases: np.ndarray) -> Observed:
    return observed._replace(by_position=corrected_bases(observed.by_position, bases))


def corrected_bases(observed: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """The base frequencies, (..., 3, 4), whose product, less the stop codons, has the observed ones
    as its marginals (Kosakovsky Pond, Delport, Muse & Scheffler 2010).
    """
    has_base = np.eye(4)[bases.T]
    table = observed.copy()
    for _ in range(_MAX_CORRECTIONS):
        previous = table.copy()
        # One position at a time, this is iterative proportional fitting, which cannot diverge.
        for position in range(3):
            marginal = base_products(table, bases) @ has_base[position]
            scaled = table[..., position, :] * observed[..., position, :] / (marginal + 1e-300)
            table[..., position, :] = _normalised(scaled)
        if np.abs(table - previous).max() < 1e-13:
            break
    return table


def base_products(by_position: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """For each codon, from base frequencies of shape (..., 3, 4)."""
    first, second, third = (by_position[..., k, :].take(bases[:, k], axis=-1) for k in range(3))
    return np.asarray(first * second * third)


def equilibrium(model: str, observed: Observed, bases: np.ndarray) -> np.ndarray:
    """The frequency of each sense codon, whose `bases` are (n_states, 3)."""
    if model == "Fequal":
        return _normalised(np.ones(len(bases)))
    if model in ("Fcodon", *MUTATION_SELECTION):
        return observed.codons
    if model.startswith("F1x4"):
        return _normalised(observed.bases[bases].prod(axis=1))
    return _normalised(base_products(observed.by_position, bases))


class SiteFrequencies(NamedTuple):
    """Of nucleotides or amino acids."""

    by_sequence: np.ndarray  # (n_partitions, n_sequences, n_states)
    by_partition: np.ndarray  # (n_partitions, n_states)
    pooled: np.ndarray


def site_frequencies(parts: Sequence[Patterns]) -> SiteFrequencies:
    """Each level of pooling starts from the mean of the one before."""
    sets = parts[0].compatible.astype(float)
    counts = np.array([[np.bincount(r, p.counts, len(sets)) for r in p.codes] for p in parts])
    even = np.full((*counts.shape[:2], sets.shape[1]), 1 / sets.shape[1])
    by_sequence = _shared_out(counts, sets, even)
    by_partition = _shared_out(counts.sum(axis=1), sets, by_sequence.mean(axis=1))
    pooled = _shared_out(counts.sum(axis=(0, 1)), sets, by_partition.mean(axis=0))
    return SiteFrequencies(by_sequence, by_partition, pooled)


def _shared_out(counts: np.ndarray, sets: np.ndarray, current: np.ndarray) -> np.ndarray:
    """Frequencies by EM, from counts of symbols along the last axis."""
    is_plain = sets.sum(axis=1) == 1
    plain_counts = counts[..., is_plain] @ sets[is_plain]
    is_shared = ~is_plain & counts.reshape(-1, len(sets)).any(axis=0)
    for _ in range(_MAX_ROUNDS if is_shared.any() else 1):
        shares = _shares(sets[is_shared], current[..., None, :])
        shared = (counts[..., is_shared, None] * shares).sum(axis=-2)
        previous, current = current, _normalised(plain_counts + shared)
        if np.linalg.norm(current - previous, axis=-1).max() < _CONVERGED:
            break
    return current


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=-1, keepdims=True)


def _shares(sets: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """How each set divides among its members: by frequency, or evenly if all have none."""
    weights = sets * frequencies
    return _normalised(np.where(weights.any(axis=-1, keepdims=True), weights, sets))
