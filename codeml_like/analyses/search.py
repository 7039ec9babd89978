"""The search for a model's best optimum on one gene."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..engine.curvature import Curvature
from ..engine.optimiser import TOLERANCE, Climb, Summit
from ..engine.parameters import Values
from ..models.site import OneRatio
from .ascents import AGREEMENT, ROUGH, Ascents, Optimum, height
from .gene import Gene, Objective
from .omega_table import Likeness, OmegaTables


class Search:
    """Fits models to one gene, each starting from the one-ratio fit."""

    def __init__(self, gene: Gene, first_guesses: Sequence[Values], exact_baseline: bool) -> None:
        self._first_guesses = first_guesses
        self._baseline_tolerance = TOLERANCE if exact_baseline else ROUGH
        self._one_ratio = Objective(gene, OneRatio())

    @cached_property
    def baseline(self) -> Summit:
        """M0, which has one optimum."""
        objective = self._one_ratio
        guesses = [objective.space.bounded(guess) for guess in self._first_guesses]
        if len(guesses) > 1:
            guesses.sort(key=lambda guess: -objective.evaluate(guess).log_likelihood)
        curvature = Curvature(objective.space, objective.gene.patterns.counts)
        climb = Climb(objective.evaluate, objective.space, curvature, guesses[0])
        return climb.run(self._baseline_tolerance)

    @cached_property
    def _tables(self) -> OmegaTables:
        return OmegaTables(self._one_ratio, self.baseline.values)

    def fit(self, objective: Objective, more_starts: Sequence[Values] = ()) -> Optimum:
        model = objective.model
        if model.family == "M0" and objective.space.is_free[-1] and not more_starts:
            return Optimum(self.baseline, 1, 1)
        ascents = Ascents(objective, self.likeness(objective))
        starts, stone = self._starts(objective), model.stepping_stone()
        if stone is None:
            chosen = ascents.screen(starts)
        else:
            simpler = Objective(objective.gene, stone.model)
            found = Ascents(simpler, self.likeness(simpler)).screen(self._starts(simpler))
            chosen = [({**values, **stone.embed(values)}, count) for values, count in found]
            chosen += [(start, 1) for start in starts]
        chosen += [(start, 1) for start in more_starts]
        ascents.climb([objective.space.bounded(v) for v, _ in chosen], [n for _, n in chosen])
        return ascents.finish()

    def _starts(self, objective: Objective) -> list[Values]:
        base, model = self.baseline.values, objective.model
        omega = float(np.clip(base["omega"], 0.005, 5))
        return [objective.space.bounded(base | model.named(own)) for own in model.starts(omega)]

    def improve(self, objective: Objective, optimum: Optimum, start: Values) -> Optimum:
        """Climb from `start` as well, if it is already better than `optimum`."""
        start = objective.space.bounded(start)
        total, by_pattern = objective.evaluate(start)
        if total <= optimum.summit.log_likelihood:
            return optimum
        summit = Summit(objective.model.tidy(start), total, by_pattern, optimum.summit.converged)
        if total - optimum.summit.log_likelihood < 100 * TOLERANCE:
            return optimum._replace(summit=summit)
        ascents = Ascents(objective, self.likeness(objective))
        ascents.climb([start])
        better = ascents.finish()
        summit = max(better.summit, summit._replace(converged=better.summit.converged), key=height)
        gain = summit.log_likelihood - optimum.summit.log_likelihood
        n_agreeing = better.n_agreeing + (optimum.n_agreeing if gain < AGREEMENT else 0)
        return Optimum(summit, optimum.n_starts + better.n_starts, n_agreeing)

    def likeness(self, objective: Objective) -> Likeness | None:
        if objective.model.n_classes == 1:
            return None
        return Likeness(self._tables, objective.model, objective.branch_types)
