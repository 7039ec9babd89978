"""The search for a model's best optimum on one gene."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..engine.optimiser import Summit
from ..engine.parameters import Values
from ..models.base import Stone
from .ascents import Ascents, Optimum
from .baseline import Baseline
from .gene import Gene, Objective
from .probes import scattered_starts
from .results import OneRatioSummary
lazy from .rugged_ascents import RuggedAscents
lazy from .switching_survey import survey

_MOST_MEASURED_BRANCHES = 300
_MOST_RUGGED_CLIMBS = 4


class Search:
    """Fits models to one gene, each starting from the one-ratio fit."""

    def __init__(self, gene: Gene, first_guesses: Sequence[Values], exact_baseline: bool) -> None:
        # Ascents refer to the baseline and not to the search, which is so freed once it is done.
        self._baseline = Baseline(gene, first_guesses, exact_baseline)
        self._one_ratio = self._baseline.objective
        self._searches: dict[object, Ascents] = {}

    @property
    def baseline(self) -> Summit:
        return self._baseline.summit

    def one_ratio_summary(self) -> OneRatioSummary:
        return self._baseline.summary()

    def fit(self, objective: Objective, more_starts: Sequence[Values] = ()) -> Optimum:
        """The best optimum known, once the default search and `more_starts` have been tried."""
        ascents = self._searched(objective)
        if more_starts:
            ascents.climb([objective.space.bounded(start) for start in more_starts])
            ascents.probe()
        ascents.release()
        return ascents.optimum

    def raise_to(self, objective: Objective, values: Values) -> Optimum:
        """The best optimum known, which is then no lower than the likelihood at `values`."""
        self._searched(objective).offer(objective.space.bounded(values))
        return self.fit(objective)

    def new_ascents(self, objective: Objective) -> Ascents:
        # Some climbs are so dear that measuring M0's curvature pays, unless the tree is large.
        is_small = objective.tree.n_branches <= _MOST_MEASURED_BRANCHES
        is_dear = objective.model.has_switching or objective.model.has_speeds
        lesson = self._baseline.measured_lesson if is_small and is_dear else self._baseline.lesson
        likeness = partial(self._baseline.likeness, objective)
        if objective.model.has_rugged_map and objective.lengths_are_free and likeness():
            return RuggedAscents(objective, likeness, lesson, self._baseline.tables)
        return Ascents(objective, likeness, lesson)

    def _searched(self, objective: Objective) -> Ascents:
        model = objective.model
        key = (model.identity, objective.branch_types.tobytes())
        if key in self._searches:
            return self._searches[key]
        ascents = self._searches[key] = self.new_ascents(objective)
        if model.identity == self._one_ratio.model.identity:
            ascents.record(self.baseline)
            return ascents
        starts, stones = self._starts(objective), list(model.stepping_stones())
        starts = [start for stone in stones for start in self._from(stone, objective)] + starts
        if model.has_rugged_map:
            chosen = ascents.screen(starts, _MOST_RUGGED_CLIMBS)
        else:
            chosen = [(start, 1) for start in starts] if stones else ascents.screen(starts)
        ascents.climb([objective.space.bounded(v) for v, _ in chosen], [n for _, n in chosen])
        if model.has_switching and objective.lengths_are_free and not model.has_multiple_hits:
            ascents.explore(survey(objective, ascents.optimum.summit))
        ascents.probe()
        if model.n_scattered_starts:
            ascents.climb(scattered_starts(objective, self.baseline.values))
        ascents.try_histories()
        ascents.probe()
        return ascents

    def _starts(self, objective: Objective) -> list[Values]:
        base, model = self.baseline.values, objective.model
        omega = float(np.clip(self._one_ratio.mixture(base).omegas[0], 0.005, 5))
        starts = [objective.space.bounded(base | model.named(own)) for own in model.starts(omega)]
        if model.is_blended and objective.lengths_are_free:
            # Most changes of a fast class are hidden, so they add to M0's lengths.
            flux = self._one_ratio.mixture(base).flux
            return [objective.unanchored(start, flux) for start in starts]
        return starts

    def _from(self, stone: Stone, objective: Objective) -> Iterator[Values]:
        simpler = Objective(self._one_ratio.gene._replace(tree=objective.tree), stone.model)
        if stone.exact:
            ascents = self._searched(simpler)
            places = ascents.rivals()
            ascents.release()
        else:
            places = [v for v, _ in self.new_ascents(simpler).screen(self._starts(simpler))]
        for values in map(stone.model.tidy, places[: stone.n_places]):
            yield from ({**values, **start} for start in stone.starts(values))
