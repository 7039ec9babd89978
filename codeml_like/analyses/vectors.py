"""The vector of free parameters that codeml prints and reads."""

import numpy as np

from ..data.errors import InputError
from ..engine.optimiser import Summit
from ..engine.parameters import Parameter, Space, Values
from ..models.clocks import Timing
from .ascents import Optimum
from .job import GivenValues
lazy from .gene import Objective
lazy from .site_objective import SiteObjective


def to_vector(space: Space, values: Values) -> np.ndarray:
    """Proportions, rates of mean 1 and logs of frequencies go without their last."""
    return np.concatenate([_printed(p, values) for p in space.parameters])[space.counted]


def _printed(p: Parameter, values: Values) -> np.ndarray:
    if p.logs_over:
        logs = np.log(values[p.name] / p.logs_over(values))
        return logs - logs[-1]
    return np.atleast_1d(values[p.name])[: p.n_elements]


def timed_vector(space: Space, timing: Timing, values: Values) -> np.ndarray:
    """Under a clock, the vector starts with the nodes' ages."""
    times, rest = np.split(to_vector(space, values), [Space(timing.parameters).n_free])
    return np.concatenate([timing.printed(times, values), rest])


def frozen_optimum(objective: Objective | SiteObjective, values: Values) -> Optimum:
    """Given values, in place of a fit."""
    return Optimum(Summit(values, *objective.evaluate(values), True), 0, 0)


class VectorReader:
    """Hands out given values, fit by fit."""

    def __init__(self, given: GivenValues) -> None:
        self._given = given
        self._used = 0
        self.is_frozen = given.frozen

    def read(
        self, space: Space, name: str, in_logs: bool = True, timing: Timing | None = None
    ) -> Values:
        """With `in_logs`, proportions to start from are logs of their ratio to the last."""
        given, first = self._given, self._used
        self._used += len(space.counted)
        if self._used > len(given.numbers):
            raise InputError(
                f"{given.source}: {name} has {len(space.counted)} parameters, but only "
                f"{len(given.numbers) - first} values are left for it. Add the others, or remove "
                "the file if it is left from another run."
            )
        flat = space.lower.copy()
        numbers = np.array(given.numbers[first : self._used])
        if timing and given.frozen:
            n_times = Space(timing.parameters).n_free
            numbers[:n_times] = timing.unprinted(numbers[:n_times])
        flat[space.counted] = numbers
        values: Values = {}
        for p in space.parameters:
            value = self._completed(p, flat[space.places[p.name]], in_logs, values)
            if given.frozen and not p.admits(value):
                raise InputError(
                    f"{given.source}: the values for {p.name} of {name} are "
                    f"impossible ({', '.join(f'{x:g}' for x in value[:8])}). They go in the order "
                    "of the line under lnL in the main output."
                )
            if p.is_shape and not given.frozen:  # later values may depend on this one
                value = np.maximum(value, p.lower)
            values[p.name] = value[0] if p.size is None else value
        return values

    def _completed(
        self, p: Parameter, value: np.ndarray, in_logs: bool, earlier: Values
    ) -> np.ndarray:
        if p.logs_over:
            logs = np.append(value[:-1].clip(-99, 99), 0)
            shares = np.exp(logs) * p.logs_over(earlier)
            return shares / shares.sum()
        if p.mean_by:
            weights = earlier[p.mean_by]
            rest = 1 - weights[:-1] @ value[:-1]
            return np.append(value[:-1], rest / weights[-1] if weights[-1] > 0 else 1)
        if not p.is_simplex:
            return value
        if in_logs and not self.is_frozen:
            value = np.exp(np.append(np.clip(value, -99, 99), 0))
            return value / value.sum()
        rest = 1 - value.sum()
        # Printed proportions are rounded, and may add up to a little over 1.
        return np.append(value, max(rest, 0) if rest > -1e-5 else rest)
