"""The tests of Kishino & Hasegawa (1989) and Shimodaira & Hasegawa (1999) among trees."""

from collections.abc import Sequence
from math import erfc, sqrt

import numpy as np

from ..engine.patterns import Patterns
from .results import AnyFit, TreeSupport

N_RESAMPLES = 10_000
_BATCHES = 100
_TIE = 1e-5


def compare_trees(
    fits: Sequence[AnyFit], patterns: Patterns, seed: int, sizes: Sequence[int] | None = None
) -> list[TreeSupport]:
    """For fits of one model on different trees. `patterns` are the distinct columns.

    Sites are resampled within partitions, which have `sizes` patterns each.
    """
    counts = patterns.counts
    n_sites = int(counts.sum())
    by_pattern = np.empty((len(fits), len(counts)))
    by_pattern[:, patterns.of_site] = [fit.by_site for fit in fits]
    totals = by_pattern @ counts
    differences = by_pattern - by_pattern[totals.argmax()]
    deficits = totals - totals.max()
    errors = np.sqrt((differences - deficits[:, None] / n_sites) ** 2 @ counts)

    random = np.random.default_rng(seed)
    parts = np.split(counts, np.cumsum(sizes or [len(counts)])[:-1])

    def batch() -> np.ndarray:
        size = N_RESAMPLES // _BATCHES
        return np.hstack([random.multinomial(int(n.sum()), n / n.sum(), size) for n in parts])

    resampled = np.concatenate([batch() @ by_pattern.T for _ in range(_BATCHES)])
    is_best = resampled > resampled.max(axis=1, keepdims=True) - _TIE
    p_rell = (is_best / is_best.sum(axis=1, keepdims=True)).mean(axis=0)
    centred = resampled - resampled.mean(axis=0)
    p_sh = (centred.max(axis=1, keepdims=True) - centred > -deficits).mean(axis=0)

    rows = zip(
        fits, deficits.tolist(), errors.tolist(), p_sh.tolist(), p_rell.tolist(), strict=True
    )
    return [
        TreeSupport(fit, deficit, error, erfc(-deficit / error / sqrt(2)) / 2, sh, rell)
        if error > 1e-6
        else TreeSupport(fit, deficit, error, None, None, rell)
        for fit, deficit, error, sh, rell in rows
    ]
