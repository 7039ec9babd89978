"""The search for a model's best optimum: several starts, then a look around the best of them."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..engine.curvature import Coupling, Curvature
from ..engine.likelihood import Evaluation
from ..engine.optimiser import TOLERANCE, Climber, Point, Summit
from ..engine.parameters import LENGTHS, Parameter, Space, Values
from ..models.site import OneRatio
from .gene import MAX_LENGTH, Gene, Objective
from .omega_table import Likeness, OmegaTables
from .probes import promising_probes

AGREEMENT = 0.002  # starts that end this close in lnL agree
_ROUGH = 1e-4  # the tolerance of a fit that only serves as a start
_SAME_PLACE = 0.004  # the summed squares of the differences between two fits' site lnL
_WITHIN_REACH = 2.0  # how far below the best a screened start is still worth climbing
_MAX_PROBE_ROUNDS = 4
_SHORTEST_START = 0.02  # substitutions in the whole gene; a branch is slow to leave its bound


class Optimum(NamedTuple):
    summit: Summit
    n_starts: int
    n_agreeing: int


class Search:
    """Fits models to one gene, each starting from the one-ratio fit."""

    def __init__(self, gene: Gene, first_guesses: Sequence[Values], exact_baseline: bool) -> None:
        self._first_guesses = first_guesses
        self._baseline_tolerance = TOLERANCE if exact_baseline else _ROUGH
        self._one_ratio = Objective(gene, OneRatio())

    @cached_property
    def baseline(self) -> Summit:
        """M0, which has one optimum."""
        objective = self._one_ratio
        guesses = [objective.space.bounded(guess) for guess in self._first_guesses]
        if len(guesses) > 1:
            guesses.sort(key=lambda guess: -objective.evaluate(guess).log_likelihood)
        curvature = Curvature(objective.space, objective.gene.patterns.counts)
        climber = Climber(objective.evaluate, objective.space, curvature, self._baseline_tolerance)
        return climber.climb(guesses[0])

    @cached_property
    def _tables(self) -> OmegaTables:
        return OmegaTables(self._one_ratio, self.baseline.values)

    def fit(self, objective: Objective, more_starts: Sequence[Values] = ()) -> Optimum:
        model = objective.model
        if model.family == "M0" and objective.space.is_free[-1] and not more_starts:
            return Optimum(self.baseline, 1, 1)
        base = self.baseline.values
        omega = float(np.clip(base["omega"], 0.005, 5))
        ascents = Ascents(objective, self.likeness(objective))
        ascents.climb_all(
            [objective.space.bounded({**base, **model.named(own)}) for own in model.starts(omega)]
        )
        for start in more_starts:
            ascents.climb(objective.space.bounded(start))
        return ascents.finish()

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
        ascents.climb(start)
        better = ascents.finish()
        summit = max(better.summit, summit._replace(converged=better.summit.converged), key=_height)
        gain = summit.log_likelihood - optimum.summit.log_likelihood
        n_agreeing = better.n_agreeing + (optimum.n_agreeing if gain < AGREEMENT else 0)
        return Optimum(summit, optimum.n_starts + better.n_starts, n_agreeing)

    def likeness(self, objective: Objective) -> Likeness | None:
        if objective.model.n_classes == 1:
            return None
        return Likeness(self._tables, objective.model, objective.branch_types)


def _height(summit: Summit) -> float:
    return summit.log_likelihood


class _Ends:
    """Where climbs have ended, and how many starts led to each place."""

    def __init__(self, counts: np.ndarray) -> None:
        self._counts = counts
        self.summits: list[Summit] = []
        self.n_starts: list[int] = []

    @property
    def best(self) -> Summit:
        return max(self.summits, key=_height)

    def near(self, point: Point | Summit) -> int | None:
        """A known summit, no lower than `point`, that gives every site the same likelihood."""
        for index, summit in enumerate(self.summits):
            if (
                -1e-6 < summit.log_likelihood - point.log_likelihood < _SAME_PLACE
                and self._counts @ (summit.by_pattern - point.by_pattern) ** 2 < _SAME_PLACE
            ):
                return index
        return None

    def is_decided(self, point: Point, headroom: float) -> bool:
        """Whether a climb has reached a known summit, or the top of a clearly lower one."""
        if not self.summits:
            return False
        deficit = _height(self.best) - point.log_likelihood
        return self.near(point) is not None or headroom < min(1e-3, deficit / 200)

    def add(self, summit: Summit, n_starts: int = 1) -> None:
        index = self.near(summit)
        if index is None:
            self.summits.append(summit)
            self.n_starts.append(n_starts)
        else:
            self.n_starts[index] += n_starts


class Ascents:
    """All the climbs of one model. A mixture has a `likeness` to screen its starts on."""

    def __init__(self, objective: Objective, likeness: Likeness | None) -> None:
        self._objective = objective
        self._model = objective.model
        self._likeness = likeness
        self._counts = objective.gene.patterns.counts
        self._ends = _Ends(self._counts)
        self._n_dropped = 0

    def climb_all(self, starts: list[Values]) -> None:
        if self._likeness is None or not self._model.can_be_screened:
            for start in starts:
                self.climb(start)
            return
        screened = _Ends(self._counts)
        for start in starts:
            summit = self._screen(self._likeness, start, screened)
            if screened.near(summit) is not None or self._is_borne_out(summit):
                screened.add(summit)
            else:
                self.climb(start)
        ranked = zip(screened.summits, screened.n_starts, strict=True)
        for summit, n_starts in sorted(ranked, key=lambda end: -_height(end[0])):
            if _height(summit) > _height(screened.best) - _WITHIN_REACH:
                self.climb(summit.values, n_starts)
            else:
                self._n_dropped += n_starts

    def _is_borne_out(self, screened: Summit) -> bool:
        """The likeness can promise too much far from where it was tabulated."""
        real = self._objective.evaluate(screened.values).log_likelihood
        return bool(real > _height(screened) - _WITHIN_REACH - self._counts.sum() / 200)

    def climb(self, start: Values, n_starts: int = 1) -> None:
        objective, ends = self._objective, self._ends
        if objective.lengths_are_free:
            shortest = _SHORTEST_START / self._counts.sum()
            start = {**start, LENGTHS: np.maximum(start[LENGTHS], shortest)}
        anchor = objective.anchor(start)
        summit = self._climber(anchor).climb(start, ends.is_decided)
        if anchor is not None:
            anchored = summit.values[LENGTHS]
            summit = summit._replace(values=objective.unanchored(summit.values, anchor))
            # The upper bound of a length is a crease in anchored terms, where a climb can stall.
            if max(anchored.max(), summit.values[LENGTHS].max()) > 0.9 * MAX_LENGTH:
                summit = self._climber(None).climb(summit.values, ends.is_decided)
        ends.add(summit, n_starts)

    def finish(self) -> Optimum:
        ends = self._ends
        for _ in range(_MAX_PROBE_ROUNDS):
            probed = ends.best
            for start in promising_probes(self._objective, probed):
                self.climb(start)
            if _height(ends.best) < _height(probed) + AGREEMENT:
                break
        best = ends.best
        n_agreeing = sum(
            n_starts
            for summit, n_starts in zip(ends.summits, ends.n_starts, strict=True)
            if _height(summit) > _height(best) - AGREEMENT
        )
        best = best._replace(values=self._model.tidy(best.values))
        return Optimum(best, sum(ends.n_starts) + self._n_dropped, n_agreeing)

    def _climber(self, anchor: np.ndarray | None) -> Climber:
        objective, likeness = self._objective, self._likeness
        curvature = Curvature(objective.space, self._counts)
        if likeness is not None:
            curvature = self._coupled(
                objective.space,
                objective.branch_types,
                lambda v: likeness.evaluate(
                    {**v, LENGTHS: v[LENGTHS] @ likeness.membership}, anchor
                ),
            )
        return Climber(partial(objective.evaluate, anchor=anchor), objective.space, curvature)

    def _coupled(
        self, space: Space, branch_types: np.ndarray, function: Callable[[Values], Evaluation]
    ) -> Curvature:
        names = [parameter.name for parameter in self._model.parameters]
        coupling = Coupling(names, branch_types, lambda values: function(values).by_pattern)
        return Curvature(space, self._counts, coupling)

    def _screen(self, likeness: Likeness, start: Values, ends: _Ends) -> Summit:
        """Climb on the likeness, where the branches of a type stretch together."""
        objective = self._objective
        anchor, totals = objective.anchor(start), start[LENGTHS] @ likeness.membership
        by_type = Parameter(LENGTHS, totals, totals, len(totals))
        if anchor is not None:
            by_type = by_type._replace(lower=likeness.shortest(anchor), upper=50 * totals)
        space = Space([by_type, *self._model.parameters])

        def function(values: Values, _: object = None) -> Evaluation:
            return likeness.evaluate(values, anchor)

        curvature = self._coupled(space, np.arange(len(totals)), function)
        summit = Climber(function, space, curvature, _ROUGH, warm_up=False).climb(
            {**start, LENGTHS: totals}, lambda point, _: ends.near(point) is not None
        )
        stretch = summit.values[LENGTHS] / np.where(totals > 0, totals, 1)
        values = {
            **start,
            **summit.values,
            LENGTHS: start[LENGTHS] * stretch[objective.branch_types],
        }
        return summit._replace(values=objective.space.bounded(objective.unanchored(values, anchor)))
