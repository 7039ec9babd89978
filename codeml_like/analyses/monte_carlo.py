"""What all tests against simulated alignments share: seeds, resuming and p-values."""

import hashlib
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import __version__
from ..data.messages import Warn, counted
from ..runner.tasks import Runner, Work
from .results import LEVEL, RatioTest, SimulatedTest

DEFAULT_REPLICATES = 1000
MOST_FAILURES = 0.1  # of the replicates
_TIE = 1e-6


def random_stream(seed: int, generator: str, number: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(generator.encode()), number])


def fingerprint(work: Any) -> str:
    """Of a method of a named tuple, whose fields hold all that its outcomes depend on."""
    digest = hashlib.sha256(__version__.encode())
    _digest((work.__qualname__, work.__self__), digest)
    return digest.hexdigest()[:32]


def _digest(item: Any, digest: Any) -> None:
    if isinstance(item, tuple | dict):
        for part in item.items() if isinstance(item, dict) else item:
            _digest(part, digest)
    else:
        digest.update(item.tobytes() if isinstance(item, np.ndarray) else repr(item).encode())


def warn_of_failures(analysis: str, failures: Sequence[str | None], warn: Warn) -> None:
    for failure in sorted(set(filter(None, failures))):
        warn(f"{analysis}: {counted(failures.count(failure), 'replicate')} failed: {failure}")


def run_replicates(work: Work, title: str, count: int | None, runner: Runner, warn: Warn) -> list:
    """What `work` returns for each number; None where it failed."""
    outcomes = runner.run(title, work, fingerprint(work), count or DEFAULT_REPLICATES)
    warn_of_failures(title, [outcome.failure for outcome in outcomes], warn)
    return [outcome.value for outcome in outcomes]


def monte_carlo_p_value(observed: float, draws: np.ndarray) -> float | None:
    """The real alignment counts as one of the draws. Those that are NaN are left out."""
    fitted = draws[~np.isnan(draws)]
    if np.isnan(observed) or not len(fitted):
        return None
    return (1 + int((fitted >= observed - _TIE).sum())) / (1 + len(fitted))


def median_and_upper(draws: np.ndarray) -> tuple[float | None, float | None]:
    fitted = draws[~np.isnan(draws)]
    if not len(fitted):
        return None, None
    # This order statistic is exceeded exactly when the Monte Carlo p-value is at most LEVEL.
    rank = max(1, int(LEVEL * (len(fitted) + 1) + 1e-9))
    return float(np.median(fitted)), float(np.sort(fitted)[-rank])


def without_nan(draws: np.ndarray) -> list[float | None]:
    return [None if np.isnan(draw) else draw for draw in draws.tolist()]


def simulated_test(
    test: RatioTest,
    generator: str,
    observed: float,
    draws: np.ndarray,
    p_values: np.ndarray,
    objection: str | None = None,
) -> SimulatedTest:
    """`p_values` are the replicates' by the ordinary test. NaN marks a fit that failed.

    An `objection` to the replicates rules out a verdict.
    """
    median, upper = median_and_upper(draws)
    result = SimulatedTest(
        test=test,
        generator=generator,
        constants={},
        observed=None if np.isnan(observed) else float(observed),
        draws=without_nan(draws),
        median=median,
        upper=upper,
        p_value=monte_carlo_p_value(observed, draws),
        n_rejections=int((p_values < LEVEL).sum()),
        realism=[],
    )
    n_fitted = len(draws) - result.n_failed
    if result.observed is None:
        objection = "a fit to the real alignment did not converge"
    elif result.n_failed > MOST_FAILURES * len(draws):
        objection = f"{result.n_failed} of the {len(draws)} replicates failed"
    elif not objection and result.exceeds and n_fitted + 1 < 1 / LEVEL:
        objection = f"{counted(n_fitted, 'replicate')} cannot reach a p-value of {LEVEL}"
    return result._replace(no_verdict=objection)
