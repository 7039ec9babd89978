"""The climbs of one model from several starts, and a look around the best of them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple, Protocol

import numpy as np

from ..engine.curvature import Coupling, Curvature, Lesson
from ..engine.likelihood import Evaluation
from ..engine.optimiser import TOLERANCE, Climb, Point, Summit
from ..engine.parameters import LENGTHS, Parameter, Space, Values
from ..engine.workspace import DOUBLE, SINGLE
from ..models.clocks import MAX_LENGTH
from .ends import AGREEMENT, NEAR_TOP, Ends, distance, height
from .gene import Objective
from .histories import empty_branches, try_other_histories
from .probes import leaps, promising_probes

ROUGH = 1e-4  # the tolerance of a fit that only serves as a start
_WITHIN_REACH = 2.0  # how far below the best a screened start is still worth climbing
_MAX_PROBE_ROUNDS = 4
_WORTH_EXPLORING, _NEW_HILL, _MOST_EXPLORED = 3.0, 0.15, 4
_MOST_COUPLED = 20
_DENSELY_EMPTY = 0.08  # a share of the branches
_SHORTEST_START = 0.02  # substitutions in the whole gene; a branch is slow to leave its bound

Pause = Callable[[Point | Summit, float], bool]  # sees where a climb is, and what is left to gain


class Likeness(Protocol):
    """A cheap approximation of lnL, in which the branches of a type stretch together."""

    baseline: float  # lnL where it was tabulated
    membership: np.ndarray  # (n_branches, n_types)

    def shortest(self, anchor: np.ndarray) -> np.ndarray:
        """The least length of each type that it can be trusted for."""

    def evaluate(self, values: Values, anchor: np.ndarray | None) -> Evaluation:
        """`values` has one length per type. For the anchor, see Objective."""


class Optimum(NamedTuple):
    summit: Summit
    n_starts: int
    n_agreeing: int


class Ascents:
    """A mixture may have a likeness, to screen starts on and to estimate curvature from."""

    def __init__(
        self, objective: Objective, make_likeness: Callable[[], Likeness | None], lesson: Lesson
    ) -> None:
        self._objective = objective
        self._model = objective.model
        self._make_likeness = make_likeness
        self._lesson = lesson
        self._counts = objective.counts
        self._ends: Ends[None] = Ends(self._counts, are_final=True)
        self._n_dropped = 0
        self._probed_at = -np.inf  # the lnL of the last summit that was probed

    @cached_property
    def _likeness(self) -> Likeness | None:
        return self._make_likeness()

    def release(self) -> None:
        """Let go of what is large and quick to make again."""
        self._objective.release()
        self.__dict__.pop("_likeness", None)

    def screen(self, starts: Sequence[Values], most: int | None = None) -> list[tuple[Values, int]]:
        """The places worth climbing from, each with the number of `starts` that led there."""
        places = self._screened(starts)
        if most and self._likeness:
            self._n_dropped += sum(count for _, count in places[most:])
        return places[:most]

    def _screened(self, starts: Sequence[Values]) -> list[tuple[Values, int]]:
        if self._likeness is None:
            return [(start, 1) for start in starts]
        screened: Ends[None] = Ends(self._counts)
        chosen, unscreened = [], []
        for start in starts:
            summit = self._climb_likeness(self._likeness, start, screened)
            if screened.holds(summit) or self._is_borne_out(self._likeness, summit):
                screened.add(summit, 1, None)
            else:
                unscreened.append((start, 1))
        for summit, count, _ in screened.ranked():
            if height(summit) > height(screened.best) - _WITHIN_REACH:
                chosen.append((summit.values, count))
            else:
                self._n_dropped += count
        return chosen + unscreened

    def climb(self, starts: Sequence[Values], n_starts: Sequence[int] = ()) -> list[Summit]:
        """Climb from all starts to near their tops, then finish those that may yet be best."""
        objective, ends, reached = self._objective, self._ends, []
        paused: Ends[tuple[Climb, np.ndarray | None]] = Ends(self._counts)

        def is_near_top(point: Point | Summit, headroom: float) -> bool:
            return headroom < NEAR_TOP or paused.holds(point) or ends.holds(point)

        for start, count in zip(starts, n_starts or [1] * len(starts), strict=True):
            if objective.lengths_are_free:
                shortest = _SHORTEST_START / self._counts.sum()
                start = {**start, LENGTHS: np.maximum(start[LENGTHS], shortest)}
            anchor = objective.anchor(start)
            climb = self._begin(objective.anchored(start, anchor), anchor)
            paused.add(climb.run(pause=is_near_top), count, (climb, anchor))

        for _, count, (climb, anchor) in paused.ranked():
            summit = climb.run(pause=ends.outranks)
            if anchor is not None:
                anchored = summit.values[LENGTHS]
                summit = summit._replace(values=objective.unanchored(summit.values, anchor))
                # The upper bound of a length is a crease in anchored terms, where a climb stalls.
                if max(anchored.max(), summit.values[LENGTHS].max()) > 0.9 * MAX_LENGTH:
                    summit = self._begin(summit.values, None).run(pause=ends.outranks)
            ends.add(summit, count, None)
            reached.append(summit)
        return reached

    def probe(self) -> None:
        """Climb from any better place near the best summit, until there is none."""
        for _ in range(_MAX_PROBE_ROUNDS):
            best = self._ends.best
            if height(best) < self._probed_at + AGREEMENT:
                break
            self._probed_at = height(best)
            self.climb(promising_probes(self._objective, best) + leaps(self._objective, best))

    def try_histories(self) -> None:
        """M0 has settled a few scattered empty branches, and these climbs are dearer."""
        objective, best = self._objective, self._ends.best
        if empty_branches(objective, best.values).mean() > _DENSELY_EMPTY:
            try_other_histories(objective, best, lambda start: self.climb([start])[0])

    def explore(self, places: Iterable[Summit]) -> None:
        """Climb from the highest of `places` that lie on none of the known hills."""
        tried: list[Summit] = []

        def apart(place: Summit, other: Summit) -> float:
            """What the lower would lack in lnL, if both were on one round hill."""
            return distance(place, other, self._counts) / 2

        for place in sorted(places, key=height, reverse=True):
            if height(place) < height(self._ends.best) - _WORTH_EXPLORING:
                break
            is_new = all(
                apart(place, end) > max(height(end) - height(place), 0) + _NEW_HILL
                for end, _, _ in self._ends.ranked()
            )
            if is_new and all(apart(place, other) > _NEW_HILL for other in tried):
                self.climb([place.values])
                tried.append(place)
                if len(tried) == _MOST_EXPLORED:
                    break

    def record(self, summit: Summit) -> None:
        """Count a climb that was made elsewhere."""
        self._ends.add(summit, 1, None)

    def offer(self, values: Values) -> None:
        """Make sure that the optimum is no lower than `values`."""
        best = self._ends.best
        total, by_pattern = self._objective.evaluate(values)
        if total > height(best) + 100 * TOLERANCE:
            self.climb([values])
            self.probe()
            best = self._ends.best
        if total > height(best):
            self._ends.add(Summit(values, total, by_pattern, best.converged), 0, None)

    def rivals(self) -> list[Values]:
        """The summits that a richer model might rank differently, best first."""
        lowest = height(self._ends.best) - 2 * _WITHIN_REACH
        return [summit.values for summit, _, _ in self._ends.ranked() if height(summit) > lowest]

    @property
    def optimum(self) -> Optimum:
        best, ranked = self._ends.best, self._ends.ranked()
        return Optimum(
            best._replace(values=self._model.tidy(best.values)),
            sum(count for _, count, _ in ranked) + self._n_dropped,
            sum(count for summit, count, _ in ranked if height(summit) > height(best) - AGREEMENT),
        )

    def _begin(self, start: Values, anchor: np.ndarray | None) -> Climb:
        objective, likeness = self._objective, self._likeness

        def approximately(values: Values) -> Evaluation:
            if likeness is None:
                return objective.evaluate(values, SINGLE, anchor)
            totals = values[LENGTHS] @ likeness.membership
            return likeness.evaluate({**values, LENGTHS: totals}, anchor)

        coupling = None
        if self._model.n_classes > 1:
            # The likeness knows nothing of multiple hits.
            hit_rates = objective.gene.matrix.hit_rates if likeness is None else ()
            coupled, types = (*hit_rates, *self._model.parameters), objective.branch_types
            if self._model.has_branch_omegas:
                # A score for each branch would cost more than the climb.
                coupled, types = tuple(p for p in coupled if p.informed_by is None), 0 * types
            timing = objective.gene.timing
            if timing.is_derived and objective.space.n_free <= _MOST_COUPLED:
                coupled = (*timing.parameters[1:], *coupled)
            speeds = partial(objective.speeds, anchor=anchor) if self._model.is_blended else None
            coupling = Coupling(coupled, types, approximately, speeds)
        curvature = Curvature(objective.space, self._counts, coupling, self._lesson)
        return Climb(partial(objective.evaluate, anchor=anchor), objective.space, curvature, start)

    def _climb_likeness(self, likeness: Likeness, start: Values, ends: Ends) -> Summit:
        """Here the branches of a type stretch together."""
        objective = self._objective
        anchor, totals = objective.anchor(start), start[LENGTHS] @ likeness.membership
        by_type = Parameter(LENGTHS, totals, totals, len(totals))
        if anchor is not None:
            by_type = by_type._replace(lower=likeness.shortest(anchor), upper=50 * totals)
        space = Space([by_type, *self._model.parameters])

        def function(values: Values, _: object = None) -> Evaluation:
            return likeness.evaluate(values, anchor)

        coupling = Coupling(self._model.parameters, np.arange(len(totals)), function)
        curvature = Curvature(space, self._counts, coupling)
        climb = Climb(function, space, curvature, {**start, LENGTHS: totals}, DOUBLE)
        summit = climb.run(ROUGH, lambda point, _: ends.holds(point))
        stretch = summit.values[LENGTHS] / np.where(totals > 0, totals, 1)
        lengths = start[LENGTHS] * stretch[objective.branch_types]
        values = objective.unanchored({**start, **summit.values, LENGTHS: lengths}, anchor)
        return summit._replace(values=objective.space.bounded(values))

    def _is_borne_out(self, likeness: Likeness, screened: Summit) -> bool:
        """The likeness can promise too much far from where it was tabulated."""
        real = self._objective.evaluate(screened.values).log_likelihood
        promised = height(screened) - likeness.baseline
        return bool(height(screened) - real < _WITHIN_REACH + 0.1 * promised)
