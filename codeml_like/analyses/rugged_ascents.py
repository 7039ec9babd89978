"""Climbs for mixtures of continuous distributions, whose medians jump and form narrow ridges.

The likelihood is smooth in the classes, and only the way from the parameters to the classes is
rugged. So a compiled climb walks that way on a table, and true likelihoods correct the table.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..engine.autodiff import Traced
from ..engine.curvature import Curvature, Lesson
from ..engine.likelihood import Evaluation
from ..engine.optimiser import TOLERANCE, Climb, Summit
from ..engine.parameters import LENGTHS, Space, Values
from ..engine.workspace import SINGLE, Precision
from ..models.site import Discrete
from .ascents import ROUGH, Ascents, Likeness, Pause
from .ends import height
from .gene import Objective
from .mixture_chart import Match, MixtureChart, Top
from .omega_table import OmegaTables
from .splines import OFFSET

_FIRST_REACH, _SECOND_REACH = 2.0, 0.03  # how far each table may misrank two summits
_LEAST_STIFFNESS = 0.01
_FARTHEST_STRETCH = 0.5  # the log of a rate, beyond which a table extrapolates
_MAX_ROUNDS = 60


class _Truth:
    """The true likelihood, as a function of the classes. Values here are unanchored."""

    def __init__(self, objective: Objective, lesson: Lesson) -> None:
        self.objective, self._lesson = objective, lesson
        self.classes = Objective(objective.gene, Discrete(objective.model.n_classes))

    def evaluate(self, values: Values) -> Evaluation:
        return self.classes.evaluate(values | self._as_classes(values), SINGLE)

    def hold(self, start: Values, tolerance: float) -> Summit:
        """Climb in all but the model's own parameters."""
        gene, classes = self.objective.gene, self._as_classes(start)

        def function(values: Values, precision: Precision) -> Evaluation:
            return self.classes.evaluate(values | classes, precision)

        space = Space([*gene.timing.parameters, *gene.matrix.parameters])
        curvature = Curvature(space, gene.patterns.counts, None, self._lesson)
        climb = Climb(function, space, curvature, start)
        summit = climb.run(tolerance)
        self._lesson = climb.lesson()
        return summit._replace(values=start | summit.values)

    def match(self, chart: MixtureChart, values: Values) -> Match:
        tape: list[Traced] = []
        classes, anchor = self._as_classes(values), self.objective.anchor(values)
        traced = {k: Traced(x, tape) for k, x in (*classes.items(), (LENGTHS, values[LENGTHS]))}
        self.classes.evaluate(values | traced, anchor=anchor).log_likelihood.backward()
        by_weight, by_omega, by_length = (x.adjoint for x in traced.values())
        by_position = by_omega * (classes["omegas"] + OFFSET)
        slopes = np.array([*by_position, *by_weight, by_length @ values[LENGTHS]])
        return chart.match(values, slopes)

    def chart_at(self, summit: Summit) -> MixtureChart:
        return MixtureChart(self.objective, OmegaTables(self.objective, summit, is_fine=True))

    def _as_classes(self, values: Values) -> Values:
        model = self.objective.model
        weights, omegas, _ = model.site_classes(*model.own(values))
        return {"proportions": weights, "omegas": omegas}


class _Alternation:
    """Climbs in the model's parameters on the table, and in all others on the likelihood."""

    def __init__(
        self, truth: _Truth, chart: MixtureChart, start: Values, anchor: np.ndarray
    ) -> None:
        self._truth, self._anchor = truth, anchor
        self._summit = truth.hold(truth.objective.unanchored(start, anchor), ROUGH)
        self._tolerance = ROUGH  # of that summit
        self._stiffness = 0.0  # holds a step back after the table has misled
        self._has_own_chart = False
        self._take(chart)

    def run(self, pause: Pause) -> Summit:
        for _ in range(_MAX_ROUNDS):
            if abs(self._match.features[-1]) > _FARTHEST_STRETCH:
                self._take(self._truth.chart_at(self._summit))
            bends = self._bends - np.diag(self._stiffness * self._match.information)
            self._chart.correct(self._match, bends)
            promise, values = self._chart.climb(self._summit.values)
            if pause(self._summit, 2 * promise + self._tolerance):
                break
            if promise < TOLERANCE and self._tolerance == TOLERANCE:
                return self._anchored(self._summit)
            tolerance = TOLERANCE if promise < ROUGH else ROUGH
            trial = self._truth.hold(values, tolerance)
            gain = height(trial) - height(self._summit)
            if gain > 0 or promise < TOLERANCE:
                self._step_to(max(trial, self._summit, key=height), tolerance)
                self._stiffness /= 3 if gain > promise / 2 else 1
            elif not self._has_own_chart:
                self._has_own_chart = True
                self._take(self._truth.chart_at(self._summit))
            else:
                self._stiffness = max(10 * self._stiffness, _LEAST_STIFFNESS)
                self._bends /= 2
        return self._anchored(self._summit._replace(converged=False))

    def _take(self, chart: MixtureChart) -> None:
        self._chart, self._match = chart, self._truth.match(chart, self._summit.values)
        self._bends = np.zeros((len(self._match.tilt), len(self._match.tilt)))

    def _step_to(self, summit: Summit, tolerance: float) -> None:
        """With a symmetric rank-one update of the curvature that the table lacks."""
        before, after = self._match, self._truth.match(self._chart, summit.values)
        self._summit, self._tolerance, self._match = summit, tolerance, after
        step = np.tanh(after.features - before.features)
        error = after.tilt - before.tilt - self._bends @ step
        # A correction as large as the curvature itself comes from noise in the slopes.
        if error @ (error / (after.information + 0.1)) < abs(error @ step):
            self._bends += np.outer(error, error) / (error @ step)

    def _anchored(self, summit: Summit) -> Summit:
        return summit._replace(values=self._truth.objective.anchored(summit.values, self._anchor))


class RuggedAscents(Ascents):
    def __init__(
        self,
        objective: Objective,
        make_likeness: Callable[[], Likeness | None],
        lesson: Lesson,
        tables: OmegaTables,
    ) -> None:
        super().__init__(objective, make_likeness, lesson)
        self._truth = _Truth(objective, lesson)
        self._chart = MixtureChart(objective, tables)

    def release(self) -> None:
        super().release()
        self._truth.classes.release()

    def _screened(self, starts: Sequence[Values]) -> list[tuple[Values, int]]:
        """On M0's table, and then on one made at the best place that the first one shows."""
        objective, truth = self._objective, self._truth
        places = self._within(_FIRST_REACH, [(start, 1) for start in starts])
        best = truth.hold(places[0][0], ROUGH)
        self._chart = truth.chart_at(best)
        self._chart.correct(truth.match(self._chart, best.values))
        # The other places take over the best one's synonymous times and rate matrix.
        own, flux = [p.name for p in self._model.parameters], objective.anchor(best.values)
        places = [
            (objective.unanchored(best.values | {name: values[name] for name in own}, flux), count)
            for values, count in places
        ]
        return self._within(_SECOND_REACH, places)

    def _within(self, reach: float, starts: list[tuple[Values, int]]) -> list[tuple[Values, int]]:
        """A table can promise too much far from where it was made, so the truth ranks its tops."""
        tops: list[Top] = []
        for top in self._chart.tops(starts):
            if not tops or top.height > tops[0].height - 2 * reach:
                real = self._truth.evaluate(top.values).log_likelihood
                tops = sorted([*tops, top._replace(height=real)], key=lambda top: -top.height)
        kept = [(top.values, top.n_starts) for top in tops if top.height > tops[0].height - reach]
        self._n_dropped += sum(count for _, count in starts) - sum(count for _, count in kept)
        return kept

    def _begin(self, start: Values, anchor: np.ndarray | None) -> Any:
        if anchor is None:
            return super()._begin(start, anchor)
        return _Alternation(self._truth, self._chart, start, anchor)
