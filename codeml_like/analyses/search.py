"""The search for a model's best optimum: several starts, then a look around the best of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..engine.curvature import Coupling, Curvature
from ..engine.likelihood import mix
from ..engine.optimiser import TOLERANCE, Climber, Point, Summit
from ..engine.parameters import LENGTHS, Space, Values
from ..models.base import CodonModel
from ..models.site import OneRatio
from .gene import MAX_LENGTH, Gene, Objective, true_lengths
from .omega_table import OmegaTable

AGREEMENT = 0.002  # starts that end this close in lnL agree
_ROUGH = 1e-4  # the tolerance of a fit that only serves as a start
_SAME_PLACE = 0.004  # the summed squares of the differences between two fits' site lnL
_WITHIN_REACH = 2.0  # how far below the best a screened start or a probe is still worth climbing
_MAX_PROBE_ROUNDS = 4
_SHORTEST_START = 0.02  # substitutions in the whole gene; a branch is slow to leave its bound


class Optimum(NamedTuple):
    summit: Summit
    n_starts: int
    n_agreeing: int


class Search:
    """Fits models to one gene, each starting from the one-ratio fit."""

    def __init__(self, gene: Gene, first_guesses: Sequence[Values], exact_baseline: bool) -> None:
        self.gene = gene
        self._first_guesses = first_guesses
        self._baseline_tolerance = TOLERANCE if exact_baseline else 0.01
        self._one_ratio = Objective(gene, OneRatio())

    @cached_property
    def baseline(self) -> Summit:
        """M0, which has one optimum."""
        objective = self._one_ratio
        guesses = [objective.space.bounded(guess) for guess in self._first_guesses]
        if len(guesses) > 1:
            guesses.sort(key=lambda guess: -objective.evaluate(guess).log_likelihood)
        curvature = Curvature(objective.space, self.gene.patterns.counts)
        climber = Climber(objective.evaluate, objective.space, curvature, self._baseline_tolerance)
        return climber.climb(guesses[0])

    @cached_property
    def table(self) -> OmegaTable:
        return OmegaTable(self._one_ratio, self.baseline.values)

    def fit(self, objective: Objective, more_starts: Sequence[Values] = ()) -> Optimum:
        model = objective.model
        if model.family == "M0" and objective.space.is_free[-1] and not more_starts:
            return Optimum(self.baseline, 1, 1)
        base = self.baseline.values
        omega = float(np.clip(base["omega"], 0.005, 5))
        starts = [
            objective.space.bounded({**base, **model.named(own)}) for own in model.starts(omega)
        ]
        ascents = _Ascents(objective, self.table if _is_site_mixture(model) else None)
        ascents.climb_all(starts)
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
        ascents = _Ascents(objective, self.table if _is_site_mixture(objective.model) else None)
        ascents.climb(start)
        better = ascents.finish()
        summit = max(better.summit, summit, key=_height)
        gain = summit.log_likelihood - optimum.summit.log_likelihood
        n_agreeing = better.n_agreeing + (optimum.n_agreeing if gain < AGREEMENT else 0)
        return Optimum(summit, optimum.n_starts + better.n_starts, n_agreeing)


def _is_site_mixture(model: CodonModel) -> bool:
    return model.n_classes > 1 and model.layout.shape[1] == 1


def _height(summit: Summit) -> float:
    return summit.log_likelihood


class _Ends:
    """Where climbs have ended, and how many starts led to each place."""

    def __init__(self, counts: np.ndarray) -> None:
        self._counts = counts
        self.summits: list[Summit] = []
        self.n_starts: list[int] = []

    def near(self, point: Point | Summit) -> int | None:
        """A known summit, no lower than `point`, that gives every site the same likelihood."""
        for index, summit in enumerate(self.summits):
            if (
                -1e-6 < summit.log_likelihood - point.log_likelihood < _SAME_PLACE
                and self._counts @ (summit.by_pattern - point.by_pattern) ** 2 < _SAME_PLACE
            ):
                return index
        return None

    def has(self, point: Point) -> bool:
        return self.near(point) is not None

    def add(self, summit: Summit, n_starts: int = 1) -> None:
        index = self.near(summit)
        if index is None:
            self.summits.append(summit)
            self.n_starts.append(n_starts)
        else:
            self.n_starts[index] += n_starts


class _Ascents:
    """All the climbs of one model."""

    def __init__(self, objective: Objective, table: OmegaTable | None) -> None:
        self._objective = objective
        self._model = objective.model
        self._table = table
        self._counts = objective.gene.patterns.counts
        self._ends = _Ends(self._counts)
        self._n_dropped = 0

    @property
    def _best(self) -> Summit:
        return max(self._ends.summits, key=_height)

    def climb_all(self, starts: list[Values]) -> None:
        if self._table is None:
            for start in starts:
                self.climb(start)
            return
        screened = self._screen(self._table, starts)
        ranked = sorted(
            zip(screened.summits, screened.n_starts, strict=True), key=lambda x: -_height(x[0])
        )
        for summit, n_starts in ranked:
            if _height(summit) > _height(ranked[0][0]) - _WITHIN_REACH:
                self.climb(summit.values, n_starts)
            else:
                self._n_dropped += n_starts

    def climb(self, start: Values, n_starts: int = 1) -> None:
        objective = self._objective
        if objective.lengths_are_free:
            shortest = _SHORTEST_START / self._counts.sum()
            start = {**start, LENGTHS: np.maximum(start[LENGTHS], shortest)}
        anchor = self._anchor(start)
        summit = self._climber(anchor).climb(start, self._ends.has)
        if anchor is not None:
            anchored = summit.values[LENGTHS]
            summit = summit._replace(values=objective.unanchored(summit.values, anchor))
            # The upper bound of a length is a crease in anchored terms, where a climb can stall.
            longest = max(anchored.max(), summit.values[LENGTHS].max())
            if longest > 0.9 * MAX_LENGTH or not (summit.converged or self._ends.has(summit)):
                summit = self._climber(None).climb(summit.values, self._ends.has)
        self._ends.add(summit, n_starts)

    def finish(self) -> Optimum:
        for _ in range(_MAX_PROBE_ROUNDS):
            probed = self._best
            for start in self._promising_probes(probed):
                self.climb(start)
            if _height(self._best) < _height(probed) + AGREEMENT:
                break
        best, ends = self._best, self._ends
        n_agreeing = sum(
            n_starts
            for summit, n_starts in zip(ends.summits, ends.n_starts, strict=True)
            if _height(summit) > _height(best) - AGREEMENT
        )
        best = best._replace(values=self._model.tidy(best.values))
        return Optimum(best, sum(ends.n_starts) + self._n_dropped, n_agreeing)

    def _anchor(self, values: Values) -> np.ndarray | None:
        if self._model.n_classes == 1 or not self._objective.lengths_are_free:
            return None
        return self._objective.mixture(values).flux

    def _climber(self, anchor: np.ndarray | None) -> Climber:
        objective = self._objective
        function = likeness = partial(objective.evaluate, anchor=anchor)
        if self._table is not None:
            likeness = partial(self._table.evaluate, self._model, anchor=anchor)
        curvature = self._curvature(objective.space, objective.branch_types, likeness)
        return Climber(function, objective.space, curvature)

    def _curvature(self, space: Space, branch_types: np.ndarray, likeness: Callable) -> Curvature:
        if self._model.n_classes == 1:
            return Curvature(space, self._counts)
        names = [parameter.name for parameter in self._model.parameters]
        coupling = Coupling(names, branch_types, lambda values: likeness(values).by_pattern)
        return Curvature(space, self._counts, coupling)

    def _screen(self, table: OmegaTable, starts: list[Values]) -> _Ends:
        """Climb on the table, where all branches stretch together."""
        objective, ends = self._objective, _Ends(self._counts)
        for start in starts:
            anchor, lengths = self._anchor(start), start[LENGTHS]
            total = lengths.sum(keepdims=True)
            whole = objective.gene.lengths._replace(size=1, lower=0.0, upper=20 * total)
            space = Space(
                [whole.fixed_at(total) if anchor is None else whole, *self._model.parameters]
            )
            function = partial(table.evaluate, self._model, anchor=anchor)
            curvature = self._curvature(space, np.zeros(1, np.intp), function)
            climber = Climber(function, space, curvature, _ROUGH)
            summit = climber.climb({**start, LENGTHS: total}, ends.has)
            values = {**start, **summit.values, LENGTHS: lengths}
            if anchor is not None:
                values[LENGTHS] = lengths * summit.values[LENGTHS] / total
                values = objective.space.bounded(objective.unanchored(values, anchor))
            ends.add(summit._replace(values=values))
        return ends

    def _promising_probes(self, summit: Summit) -> Iterator[Values]:
        """The peaks of lnL along the model's line of probes, apart from the summit's own."""
        objective, model = self._objective, self._model
        own_space = Space(model.parameters)
        steps = [
            [own_space.bounded(model.named(own)) for own in step]
            for step in model.probes(*model.own(summit.values))
        ]
        if not steps:
            return
        # Each distinct class is pruned once, at the summit's synonymous times.
        rows: dict[tuple[float, ...], int] = {}
        mixtures = []
        for probe in (probe for step in steps for probe in step):
            weights, omegas = model.site_classes(*model.own(probe))
            keys = map(tuple, omegas[model.layout].tolist())
            mixtures.append((weights, [rows.setdefault(key, len(rows)) for key in keys]))
        by_class = objective.at_other_omegas(summit.values, np.array(list(rows)))
        by_pattern = np.array([mix(weights, by_class[members])[0] for weights, members in mixtures])
        gains = ((by_pattern - summit.by_pattern) @ self._counts).reshape(len(steps), -1)

        profile = np.pad(gains.max(axis=1), 1, constant_values=-np.inf)
        is_peak = (profile[1:-1] > profile[:-2]) & (profile[1:-1] >= profile[2:])
        peaks = np.flatnonzero(is_peak & (profile[1:-1] > 1e-4))
        anchor = self._anchor(summit.values)
        for step in sorted(peaks, key=lambda step: -profile[1 + step])[:2]:
            values = {**summit.values, **steps[step][gains[step].argmax()]}
            yield {**values, LENGTHS: true_lengths(values, objective.mixture(values).flux, anchor)}
