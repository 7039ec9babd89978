"""The vector of free parameters that codeml prints and reads."""

from collections.abc import Iterator

import numpy as np

from ..data.errors import InputError
from ..engine.parameters import Space, Values
from ..models.base import CodonModel
from .job import GivenValues


def to_vector(space: Space, values: Values) -> np.ndarray:
    """Proportions go without their last."""
    elements = [np.atleast_1d(values[p.name])[: p.n_elements] for p in space.parameters]
    return np.concatenate(elements)[space.free]


class VectorReader:
    """Hands out given values, fit by fit."""

    def __init__(self, given: GivenValues) -> None:
        self._given = given
        self._used = 0

    def read(self, space: Space, model: CodonModel) -> Values:
        given, first = self._given, self._used
        self._used += space.n_free
        if self._used > len(given.numbers):
            raise InputError(
                f"{given.source}: {model.name} has {space.n_free} parameters, but only "
                f"{len(given.numbers) - first} values are left for it. Add the others, or remove "
                "the file if it is left from another run."
            )
        flat = space.lower.copy()
        flat[space.free] = given.numbers[first : self._used]
        return dict(self._values(space, model, flat))

    def _values(
        self, space: Space, model: CodonModel, flat: np.ndarray
    ) -> Iterator[tuple[str, np.ndarray]]:
        frozen = self._given.frozen
        for p in space.parameters:
            value = flat[space.places[p.name]]
            if p.is_simplex and not frozen and model.family not in ("M1a", "M8"):
                # These start values are logs of the ratio to the last proportion.
                value = np.exp(np.append(np.clip(value, -99, 99), 0))
                value /= value.sum()
            elif p.is_simplex:
                rest = 1 - value.sum()
                # Printed proportions are rounded, and may add up to a little over 1.
                value = np.append(value, max(rest, 0) if rest > -1e-5 else rest)
            if frozen and not p.admits(value):
                raise InputError(
                    f"{self._given.source}: the values for {p.name} of {model.name} are "
                    f"impossible ({', '.join(f'{x:g}' for x in value[:8])}). They go in the order "
                    "of the line under lnL in the main output."
                )
            yield p.name, value[0] if p.size is None else value
