"""Named parameters, and coordinates in which they have no bounds and the likelihood is round."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .autodiff import Number, Traced, derive, plain

type Values = dict[str, Number]

LENGTHS = "branch_lengths"
_FULL = 1 - 1e-12  # a class stops short of all sites, so that shares of the rest stay defined


class Parameter(NamedTuple):
    """A number or a vector between bounds. An element whose bounds are equal is fixed."""

    name: str
    lower: Any
    upper: Any
    size: int | None = None  # None for a scalar
    # Where a ratio changes from telling small values apart to telling large ones apart.
    midpoint: Any = np.inf
    # A vector that sums to 1. Its bounds apply to the share of each class in those up to it.
    is_simplex: bool = False
    is_shape: bool = False  # or anything else that has no likelihood at 0
    # For each branch, the element that its substitutions inform. None: all inform all.
    informed_by: np.ndarray | None = None
    # The weights under which this vector is reported with mean 1. A climb leaves its scale free,
    # so that one class can move without the others; the last element is not counted or printed.
    mean_by: str | None = None
    # For frequencies, whose scale a climb leaves free too. They are printed as logs of their ratio
    # to what this gives from the other values, less that of the last, which is not counted.
    logs_over: Callable[[Values], np.ndarray] | None = None
    # What informs each element: so many events for a substitution, and so many at a site's root.
    per_change: Any = None  # None for 1
    per_site: float = 0.0

    @property
    def n_elements(self) -> int:
        return 1 if self.size is None else self.size - self.is_simplex

    def admits(self, value: np.ndarray) -> bool:
        """Whether a likelihood exists there. Ratios may be 0, and may pass their upper bound."""
        if self.is_simplex:
            # Of three or more classes, the first ones may set the shares of others.
            has_rest = len(value) < 3 or value[:-1].sum() > 0
            return bool(value.min() >= self.lower and has_rest and abs(value.sum() - 1) < 1e-3)
        is_share = np.isinf(self.midpoint).all() and np.all(self.upper == 1)
        is_low = value <= 0 if self.is_shape else value < np.minimum(self.lower, 0)
        return not (is_low.any() or (is_share and value.max() > 1))

    def fixed_at(self, value: Any) -> Parameter:
        return self._replace(lower=value, upper=value)

    def with_last_fixed(self, value: float) -> Parameter:
        lower, upper = (np.full(self.n_elements, b, float) for b in (self.lower, self.upper))
        lower[-1] = upper[-1] = value
        return self._replace(lower=lower, upper=upper)


def proportions(size: int) -> Parameter:
    return Parameter("proportions", 0.0, _FULL, size, is_simplex=True)


class Space:
    """Maps values to a flat vector, and its free elements to angles.

    An element x has the level x / (1 + x / midpoint), which runs between its bounds as sin^2 of
    the angle. That is the square root of a length and the arcsine root of a proportion, in which
    the information hardly depends on the value; and a bound is an ordinary stationary point.
    """

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.parameters = tuple(parameters)
        self.places: dict[str, slice] = {}
        size = 0
        for parameter in parameters:
            self.places[parameter.name] = slice(size, size + parameter.n_elements)
            size += parameter.n_elements
        self.lower, self.upper, midpoints = np.empty((3, size))
        for p, place in zip(parameters, self.places.values(), strict=True):
            self.lower[place], self.upper[place], midpoints[place] = p.lower, p.upper, p.midpoint
        self.is_free = self.lower < self.upper
        self.free = np.flatnonzero(self.is_free)
        self.midpoints = midpoints[self.free]
        self.floor = self._levels(self.lower)
        self.span = self._levels(self.upper) - self.floor

    @property
    def n_free(self) -> int:
        return len(self.free)

    @property
    def estimated(self) -> tuple[str, ...]:
        """The parameters that have a free element."""
        return tuple(name for name, place in self.places.items() if self.is_free[place].any())

    @property
    def counted(self) -> np.ndarray:
        """The free elements that are not implied by others."""
        is_counted = self.is_free.copy()
        scaled = [p for p in self.parameters if p.mean_by or p.logs_over]
        is_counted[[self.places[p.name].stop - 1 for p in scaled]] = False
        return np.flatnonzero(is_counted)

    def is_all_free(self, name: str) -> bool:
        return bool(self.is_free[self.places[name]].all())

    def flatten(self, values: Mapping[str, Number]) -> np.ndarray:
        flat = np.empty(len(self.lower))
        for p in self.parameters:
            value = values[p.name]
            if p.is_simplex:
                weights = np.asarray(value)
                totals = np.maximum(weights.cumsum(), 1e-300)
                value = weights[1:] / totals[1:]
            flat[self.places[p.name]] = value
        return flat

    def bounded(self, values: Mapping[str, Number]) -> Values:
        """The nearest values within the bounds."""
        return self.values(np.clip(self.flatten(values), self.lower, self.upper))

    def values(self, flat: Number) -> Values:
        values = {}
        for p in self.parameters:
            place = self.places[p.name]
            value = flat[place.start if p.size is None else place]
            values[p.name] = _simplex(value) if p.is_simplex else value
        return values

    def angles(self, flat: np.ndarray) -> np.ndarray:
        return np.arcsin(np.sqrt(np.clip((self._levels(flat) - self.floor) / self.span, 0, 1)))

    def at(self, shares: np.ndarray) -> np.ndarray:
        """The flat vector whose free levels lie at `shares` of the way between their bounds."""
        levels = self.floor + self.span * shares
        flat = self.lower.copy()
        flat[self.free] = levels / (1 - levels / self.midpoints)
        flat[self.free[shares == 0]] = self.lower[self.free[shares == 0]]
        flat[self.free[shares == 1]] = self.upper[self.free[shares == 1]]
        return flat

    def share_slopes(self, flat: Traced) -> np.ndarray:
        """The gradient in the shares, after a reverse pass has reached `flat`."""
        stretch = (1 + flat.value[self.free] / self.midpoints) ** 2
        return flat.adjoint[self.free] * stretch * self.span

    def _levels(self, flat: np.ndarray) -> np.ndarray:
        return flat[self.free] / (1 + flat[self.free] / self.midpoints)


def _simplex(shares: Number) -> Number:
    """Stick-breaking from the last class down, since the last is the one that tends to empty."""
    taken = [1.0, *plain(shares).tolist()]
    left = [1.0] * len(taken)
    for k in range(len(taken) - 1, 0, -1):
        left[k - 1] = left[k] * (1 - taken[k])

    def pullback(adjoint: np.ndarray) -> np.ndarray:
        slopes, mean_below = np.empty(len(taken) - 1), adjoint[0]
        for k in range(1, len(taken)):
            slopes[k - 1] = left[k] * (adjoint[k] - mean_below)
            mean_below += taken[k] * (adjoint[k] - mean_below)
        return slopes

    return derive(np.multiply(taken, left), (shares, pullback))
