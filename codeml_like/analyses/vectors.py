"""The vector of free parameters that codeml prints and reads."""

import numpy as np

from ..data.errors import InputError
from ..engine.parameters import Parameter, Space, Values
from ..models.base import CodonModel
from .job import GivenValues


def to_vector(space: Space, values: Values) -> np.ndarray:
    """Proportions, and rates of mean 1, go without their last."""
    elements = [np.atleast_1d(values[p.name])[: p.n_elements] for p in space.parameters]
    return np.concatenate(elements)[space.counted]


class VectorReader:
    """Hands out given values, fit by fit."""

    def __init__(self, given: GivenValues) -> None:
        self._given = given
        self._used = 0

    def read(self, space: Space, model: CodonModel) -> Values:
        given, first = self._given, self._used
        self._used += len(space.counted)
        if self._used > len(given.numbers):
            raise InputError(
                f"{given.source}: {model.name} has {len(space.counted)} parameters, but only "
                f"{len(given.numbers) - first} values are left for it. Add the others, or remove "
                "the file if it is left from another run."
            )
        flat = space.lower.copy()
        flat[space.counted] = given.numbers[first : self._used]
        values: Values = {}
        for p in space.parameters:
            value = self._completed(p, flat[space.places[p.name]], model, values)
            if given.frozen and not p.admits(value):
                raise InputError(
                    f"{given.source}: the values for {p.name} of {model.name} are "
                    f"impossible ({', '.join(f'{x:g}' for x in value[:8])}). They go in the order "
                    "of the line under lnL in the main output."
                )
            values[p.name] = value[0] if p.size is None else value
        return values

    def _completed(
        self, p: Parameter, value: np.ndarray, model: CodonModel, earlier: Values
    ) -> np.ndarray:
        if p.mean_by:
            weights = earlier[p.mean_by]
            rest = 1 - weights[:-1] @ value[:-1]
            return np.append(value[:-1], rest / weights[-1] if weights[-1] > 0 else 1)
        if not p.is_simplex:
            return value
        if not self._given.frozen and model.family not in ("M1a", "M8"):
            # These start values are logs of the ratio to the last proportion.
            value = np.exp(np.append(np.clip(value, -99, 99), 0))
            return value / value.sum()
        rest = 1 - value.sum()
        # Printed proportions are rounded, and may add up to a little over 1.
        return np.append(value, max(rest, 0) if rest > -1e-5 else rest)
