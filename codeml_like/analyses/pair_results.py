"""What a pairwise job finds."""

from typing import NamedTuple

import numpy as np

from ..engine.parameters import Values
from .results import Divergence


class PairFit(NamedTuple):
    first: int
    second: int  # the earlier sequence
    log_likelihood: float
    values: Values
    vector: np.ndarray
    converged: bool
    divergence: Divergence


Pairs = list[PairFit]
