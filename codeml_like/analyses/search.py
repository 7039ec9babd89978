"""The search for a model's best optimum on one gene."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from ..engine.curvature import Curvature, Lesson
from ..engine.optimiser import TOLERANCE, Climb, Summit
from ..engine.parameters import LENGTHS, Values
from ..models.base import Stone
from ..models.site import OneRatio
from .ascents import ROUGH, Ascents, Likeness, Optimum
from .divergence import divergence
from .gene import Gene, Objective
from .omega_table import OmegaLikeness, OmegaTables
from .rate_table import RateLikeness, RateTable
from .results import OneRatioSummary
lazy from .rugged_ascents import RuggedAscents
lazy from .switching_survey import survey

_MOST_MEASURED_BRANCHES = 300
_MOST_RUGGED_CLIMBS = 4


class Search:
    """Fits models to one gene, each starting from the one-ratio fit."""

    def __init__(self, gene: Gene, first_guesses: Sequence[Values], exact_baseline: bool) -> None:
        self._first_guesses = first_guesses
        self._baseline_tolerance = TOLERANCE if exact_baseline else ROUGH
        self._one_ratio = Objective(gene, OneRatio())
        self._searches: dict[object, Ascents] = {}

    @cached_property
    def _first_climb(self) -> tuple[Summit, Climb]:
        objective = self._one_ratio
        guesses = [objective.space.bounded(guess) for guess in self._first_guesses]
        if len(guesses) > 1:
            guesses.sort(key=lambda guess: -objective.evaluate(guess).log_likelihood)
        curvature = Curvature(objective.space, objective.gene.patterns.counts)
        climb = Climb(objective.evaluate, objective.space, curvature, guesses[0])
        summit = climb.run(self._baseline_tolerance)
        return summit._replace(values=objective.unanchored(summit.values, None)), climb

    @property
    def baseline(self) -> Summit:
        """M0, which has one optimum."""
        return self._first_climb[0]

    @cached_property
    def _lesson(self) -> Lesson:
        return self._first_climb[1].lesson()

    @cached_property
    def _measured_lesson(self) -> Lesson:
        return self._first_climb[1].measured_lesson()

    def one_ratio_summary(self) -> OneRatioSummary:
        values = self.baseline.values
        mixture = self._one_ratio.mixture(values)
        total = divergence(mixture.rates, mixture.omegas[0], values[LENGTHS].sum(), 1)
        return OneRatioSummary(float(total.lengths), float(total.ds), float(total.omegas))

    @cached_property
    def _tables(self) -> OmegaTables:
        return OmegaTables(self._one_ratio, self.baseline)

    @cached_property
    def _rate_table(self) -> RateTable:
        return RateTable(self._one_ratio, self.baseline)

    def likeness(self, objective: Objective) -> Likeness | None:
        model = objective.model
        if (
            model.n_classes == 1
            or model.has_switching
            or model.is_blended
            or model.has_branch_omegas
        ):
            return None
        if objective.gene.timing.is_derived or objective.by_replacement:
            return None
        if model.has_speeds:
            return RateLikeness(self._rate_table, model, objective.gene.tree.n_branches)
        return OmegaLikeness(self._tables, model, objective.branch_types)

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
        is_small = objective.gene.tree.n_branches <= _MOST_MEASURED_BRANCHES
        is_dear = objective.model.has_switching or objective.model.has_speeds
        lesson = self._measured_lesson if is_small and is_dear else self._lesson
        likeness = partial(self.likeness, objective)
        if objective.model.has_rugged_map and objective.lengths_are_free and likeness():
            return RuggedAscents(objective, likeness, lesson, self._tables)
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
        simpler = Objective(self._one_ratio.gene._replace(tree=objective.gene.tree), stone.model)
        if stone.exact:
            ascents = self._searched(simpler)
            places = ascents.rivals()
            ascents.release()
        else:
            places = [v for v, _ in self.new_ascents(simpler).screen(self._starts(simpler))]
        for values in map(stone.model.tidy, places[: stone.n_places]):
            yield from ({**values, **start} for start in stone.starts(values))
