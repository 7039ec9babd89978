"""Running the replicates of a test of adequacy, and placing the real value among them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...data.messages import Warn
from ...runner.tasks import Runner
from .. import monte_carlo
from .results import GoldmanCox, Reference


def run_replicates(work: Any, model: str, count: int | None, runner: Runner, warn: Warn) -> list:
    """What `work`, a tuple that can be called, returns for each number; None where it failed."""
    count = count or monte_carlo.DEFAULT_REPLICATES
    outcomes = runner.run(f"adequacy, {model}", work, monte_carlo.fingerprint(work), count)
    monte_carlo.warn_of_failures(f"adequacy of {model}", [o.failure for o in outcomes], warn)
    return [outcome.value for outcome in outcomes]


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
