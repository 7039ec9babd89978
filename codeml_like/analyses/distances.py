"""Distances between pairs of nucleotide sequences by formula, with pairwise deletion."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

MAX_KAPPA = 999.0
_PAIRS_PER_BLOCK = 250_000
_CELLS_PER_CHUNK = 250_000

Correction = Callable[[np.ndarray], np.ndarray]
Features = Callable[[np.ndarray], np.ndarray]  # from states, with a new first axis


class Differences(NamedTuple):
    """Of any array of pairs, over the sites where both have a plain base; NaN without any."""

    n_sites: np.ndarray
    pyrimidine: np.ndarray  # the share of sites with T against C
    purine: np.ndarray  # with A against G
    transversions: np.ndarray
    frequencies: np.ndarray  # (4, ...), in the two sequences together

    @property
    def transitions(self) -> np.ndarray:
        return self.pyrimidine + self.purine


class Distances(NamedTuple):
    distances: np.ndarray  # NaN where the formula has no value
    kappas: np.ndarray | None  # NaN also at distance 0; None if the model has no kappa


def formula_for(family: str) -> str:
    """The family whose formula stands in for that of a model."""
    return family if family in _FORMULAS else "TN93"


def pairwise_distances(
    states: np.ndarray, counts: np.ndarray, family: str, shape: float = 0.0
) -> list[Distances]:
    """Each sequence against those before it, from the arguments of `count_differences`."""
    rows: list[Distances] = []
    for block in count_differences(states, counts):
        distances, kappas = corrected(block, family, shape)
        rows += [
            Distances(distances[i, :end].copy(), None if kappas is None else kappas[i, :end].copy())
            for i, end in enumerate(range(len(rows), len(rows) + len(distances)))
        ]
    return rows


def count_differences(states: np.ndarray, counts: np.ndarray) -> Iterator[Differences]:
    """Blocks of successive sequences, each against all up to the block's last.

    `states` is (n_sequences, n_patterns), -1 for a gap or an ambiguity.
    """
    # Sums of whole numbers are exact in single precision up to 2 ** 24.
    weights = counts.astype(np.float32 if counts.sum() < 2**24 else float)
    totals = np.array([np.bincount(row + 1, counts, 5)[1:] for row in states]).T
    is_gappy = (states < 0).any(axis=0)
    gappy = states.compress(is_gappy, axis=1), weights[is_gappy]
    step = max(_PAIRS_PER_BLOCK // len(states), 1)
    for start in range(0, len(states), step):
        rows = slice(start, start + step)
        own = totals[:, rows, None] - _products(*gappy, rows, _bases, _missing)
        other = own.transpose(0, 2, 1)  # the first block is square
        if start:
            other = totals[:, None, : rows.stop] - _products(*gappy, rows, _missing, _bases)
        in_pyrimidines, in_purines, both_pyrimidines = _products(
            states, weights, rows, _contrasts, _contrasts
        )
        n_sites, pooled = own.sum(axis=0), own + other
        transversions = pooled[0] + pooled[1] - 2 * both_pyrimidines
        both_purines = n_sites - both_pyrimidines - transversions
        divisor = np.where(n_sites > 0, 2 * n_sites, np.nan)
        yield Differences(
            n_sites,
            (both_pyrimidines - in_pyrimidines) / divisor,
            (both_purines - in_purines) / divisor,
            2 * transversions / divisor,
            pooled / divisor,
        )


def _bases(states: np.ndarray) -> np.ndarray:
    return states == np.arange(4, dtype=np.int8)[:, None, None]


def _missing(states: np.ndarray) -> np.ndarray:
    return states[None] < 0


def _contrasts(states: np.ndarray) -> np.ndarray:
    """The products of these three tell apart all the kinds of difference that formulas use."""
    t, c, a, g = _bases(states).view(np.int8)
    return np.stack([t - c, a - g, t + c])


def _products(
    states: np.ndarray, weights: np.ndarray, rows: slice, left: Features, right: Features
) -> np.ndarray:
    """Sums over sites of a feature of the sequences in `rows` times one of those up to them."""
    states = states[: rows.stop]
    sums = np.zeros((1, len(states[rows]), len(states)), weights.dtype)
    step = max(_CELLS_PER_CHUNK // len(states), 256)
    for start in range(0, len(weights), step):
        chunk = states[:, start : start + step]
        weighted = left(chunk[rows]) * weights[start : start + step]
        sums = sums + weighted @ right(chunk).astype(weights.dtype).transpose(0, 2, 1)
    return sums.astype(float)


def corrected(differences: Differences, family: str, shape: float = 0.0) -> Distances:
    """For multiple hits, with gamma rates if `shape` is positive."""

    def correction(share: np.ndarray) -> np.ndarray:
        # Rounding must not let a saturated pair pass for a very distant one.
        log = -np.log(np.where(share > 1e-12, share, np.nan))
        return shape * np.expm1(log / shape) if shape else log

    with np.errstate(all="ignore"):
        distances, kappas = _FORMULAS[formula_for(family)](differences, correction)
    is_same = differences.transitions + differences.transversions == 0
    distances = np.where(is_same, 0.0, np.where(np.isfinite(distances), distances, np.nan))
    if kappas is not None:
        kappas = np.where(differences.transversions > 0, np.minimum(kappas, MAX_KAPPA), MAX_KAPPA)
        kappas = np.where(distances > 0, kappas, np.nan)
    return Distances(distances, kappas)


def _equal_input(d: Differences, log: Correction, limit: np.ndarray | float) -> Distances:
    return Distances(limit * log(1 - (d.transitions + d.transversions) / limit), None)


def _tamura(d: Differences, log: Correction, theta: np.ndarray | float) -> Distances:
    a, b = log(1 - d.transitions / theta - d.transversions), log(1 - 2 * d.transversions)
    return Distances(theta * a + (1 - theta) * b / 2, 2 * a / b - 1)


def _t92(d: Differences, log: Correction) -> Distances:
    content = d.frequencies[1] + d.frequencies[3]
    return _tamura(d, log, 2 * content * (1 - content))


def _groups(d: Differences) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The products of the frequencies of T and C and of A and G, and then their sums."""
    t, c, a, g = d.frequencies
    return t * c, a * g, t + c, a + g


def _f84(d: Differences, log: Correction) -> Distances:
    tc, ag, pyrimidines, purines = _groups(d)
    a, b, c = tc / pyrimidines + ag / purines, tc + ag, pyrimidines * purines
    y = log(1 - d.transversions / (2 * c)) / 2
    x = log(1 - d.transitions / (2 * a) - (a - b) * d.transversions / (2 * a * c)) / 2
    x = np.maximum(x, y / 2)  # baseml keeps kappa at -0.5 or more
    return Distances(4 * (a * x - (a - b - c) * y), x / y - 1)


def _tamura_nei(d: Differences, log: Correction, has_one_kappa: bool) -> Distances:
    tc, ag, y, r = _groups(d)
    b = log(1 - d.transversions / (2 * y * r))
    a1 = (log(1 - y * d.pyrimidine / (2 * tc) - d.transversions / (2 * y)) - r * b) / y
    a2 = (log(1 - r * d.purine / (2 * ag) - d.transversions / (2 * r)) - y * b) / r
    transitions = (tc + ag) * (a1 + a2) if has_one_kappa else 2 * (tc * a1 + ag * a2)
    return Distances(transitions + 2 * y * r * b, (a1 + a2) / (2 * b))


_FORMULAS: dict[str, Callable[[Differences, Correction], Distances]] = {
    "JC": lambda d, log: _equal_input(d, log, 0.75),
    "K80": lambda d, log: _tamura(d, log, 0.5),
    "F81": lambda d, log: _equal_input(d, log, 1 - (d.frequencies**2).sum(axis=0)),
    "F84": _f84,
    "HKY": lambda d, log: _tamura_nei(d, log, has_one_kappa=True),
    "T92": _t92,
    "TN93": lambda d, log: _tamura_nei(d, log, has_one_kappa=False),
}
