"""Placing the real alignment's statistic among those of its replicates."""

from collections.abc import Sequence

import numpy as np

from .. import monte_carlo
from .results import GoldmanCox, Reference


def require_convergence(converged: bool) -> None:
    if not converged:
        raise ArithmeticError("the fit did not converge")


def reference(observed: float, draws: Sequence[float | None], n_failed: int) -> Reference:
    """There is no p-value if so many fits failed that the others may not be typical."""
    numbers = np.array(draws, dtype=float)
    is_sound = n_failed <= monte_carlo.MOST_FAILURES * len(draws)
    p_value = monte_carlo.monte_carlo_p_value(observed, numbers) if is_sound else None
    return Reference(list(draws), n_failed, p_value, *monte_carlo.median_and_upper(numbers))


def goldman_cox(statistic: float, draws: Sequence[float | None]) -> GoldmanCox:
    return GoldmanCox(statistic, reference(statistic, draws, draws.count(None)))
