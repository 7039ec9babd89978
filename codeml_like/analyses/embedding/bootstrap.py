"""How much the discrete model gains over the mixed one on data simulated from the mixed one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...runner.tasks import Runner
from ..adequacy.reference import reference
from ..monte_carlo import random_stream
from .results import Bootstrap
from .search import staged_fits
from .tables import draw_counts, n_variable, pattern_probabilities, table_problem, without_absent
from .tasks import run_in_batches

_BATCH_STATES = 200  # replicates in a task, times the number of states
_EDGES_AT_ONCE = 200  # each task carries all their models to its worker


class Null(NamedTuple):
    """A fitted mixed model."""

    taxa: tuple[str, ...]  # with the edge, they pick the stream of random numbers
    edge: int
    n_sites: int
    root: np.ndarray
    matrices: np.ndarray


def simulated_statistic(null: Null, seed: int, number: int) -> float | None:
    """None if a fit did not converge."""
    random = random_stream(seed, repr((null.taxa, null.edge)), number)
    counts = draw_counts(pattern_probabilities(null.root, null.matrices), null.n_sites, random)
    if not n_variable(counts):
        return 0.0
    problem = table_problem(without_absent(counts)[0])
    fits = staged_fits(problem, [null.edge], with_continuous=False)
    converged = fits.discrete.converged and fits.mixed[null.edge].estimate.converged
    return fits.statistic(null.edge) if converged else None


class _Replicates(NamedTuple):
    nulls: tuple[Null, ...]
    n_each: int
    seed: int

    def outcome(self, number: int) -> float | None:
        null, replicate = divmod(number, self.n_each)
        return simulated_statistic(self.nulls[null], self.seed, replicate)


def bootstrap(
    nulls: Sequence[Null], observed: Sequence[float], count: int, seed: int, runner: Runner
) -> list[Bootstrap]:
    results = []
    for first in range(0, len(nulls), _EDGES_AT_ONCE):
        some = nulls[first : first + _EDGES_AT_ONCE]
        title = "embedding bootstrap"
        if len(some) < len(nulls):
            title += f", edges {first + 1}-{first + len(some)} of {len(nulls)}"
        size = _BATCH_STATES // len(some[0].root)
        work = _Replicates(tuple(some), count, seed)
        draws = run_in_batches(runner, title, work, count * len(some), size)
        results += [
            summarised(observed[first + k], draws[k * count : (k + 1) * count])
            for k in range(len(some))
        ]
    return results


def summarised(observed: float, draws: Sequence[float | str | None]) -> Bootstrap:
    numbers = [draw if isinstance(draw, float) and not np.isnan(draw) else None for draw in draws]
    found = reference(observed, numbers, numbers.count(None))
    return Bootstrap(len(draws) - found.n_failed, found.n_failed, found.p_value, found.upper)
