"""Drawing the sites of nonparametric bootstrap samples."""

from collections.abc import Iterator

import numpy as np


def resampled_sites(partitions: np.ndarray, n_samples: int, seed: int) -> Iterator[np.ndarray]:
    """Each partition in turn, with as many sites as it has, drawn from it with replacement."""
    rng = np.random.default_rng(seed)
    order, sizes = np.argsort(partitions, kind="stable"), np.bincount(partitions)
    starts, choices = (sizes.cumsum() - sizes).repeat(sizes), sizes.repeat(sizes)
    for _ in range(n_samples):
        yield order[starts + rng.integers(choices)]
