"""How selection changes the fate of a mutation."""

import numpy as np

from ..engine.autodiff import Number, derive, plain


def fixation_ratio(gains: Number) -> Number:
    """S / (1 - exp(-S)): the chance of fixation against a neutral mutation's, for S = 2Ns."""
    s = plain(gains)
    lost = -np.expm1(np.minimum(-s, 700))
    ratio = np.divide(s, lost, out=np.ones(lost.shape), where=lost != 0)

    def pullback(adjoint: np.ndarray) -> np.ndarray:
        # Near 0 the closed form cancels, and the series takes over.
        return adjoint * np.divide(1 + s - ratio, lost, out=0.5 + s / 6, where=np.abs(s) > 1e-4)

    return derive(ratio, (gains, pullback))
