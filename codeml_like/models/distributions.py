"""Discrete distributions of a rate over sites, from which models are put together."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..engine import _distributions
from ..engine.autodiff import Number, derive, join, plain
from ..engine.parameters import Parameter, Values, proportions
from .base import PROBE_WEIGHTS, with_last_weight

# A gamma distribution of this shape is a constant for any amount of data.
NO_VARIATION = 1e12


def gamma_shape(name: str, lowest: float) -> Parameter:
    return Parameter(name, lowest, NO_VARIATION, midpoint=1.0, is_shape=True)


def gamma_means(shape: Number, n_classes: int) -> Number:
    """Of equally likely classes, when the whole has mean 1 (Yang 1994)."""
    means, slopes = _distributions.gamma_means(plain(shape), n_classes)
    return derive(means, (shape, slopes.dot))


def discrete_starts(n_classes: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Weights and rates of several shapes, with means near 1."""
    rank = np.linspace(0, 1, n_classes)
    for rarity, low, high in ((0.3, 0.1, 3), (0.05, 0.3, 8), (0.01, 0.4, 30), (2, 0.02, 2)):
        weights = rarity**rank
        yield weights / weights.sum(), low * (high / low) ** rank**0.7


def one_class_fewer(weights: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In order of rate, with the two classes that matter least apart merged into the commoner."""
    order = np.argsort(rates, kind="stable")
    weights, rates = weights[order], rates[order]
    pair_weights = weights[:-1] + weights[1:] + 1e-300
    cost = weights[:-1] * weights[1:] / pair_weights * np.diff(np.sqrt(rates)) ** 2
    k = int(cost.argmin())
    kept = k + int(weights[k + 1] > weights[k])
    weights[kept] = pair_weights[k]
    freed = 2 * k + 1 - kept
    return np.delete(weights, freed), np.delete(rates, freed)


def relocations(
    weights: np.ndarray, rates: np.ndarray, places: Sequence[float]
) -> Iterator[list[tuple[np.ndarray, np.ndarray]]]:
    """Free one class, and try it at each place."""
    other_weights, others = one_class_fewer(weights, rates)
    other_weights = np.append(other_weights, 0)
    for place in places:
        moved = np.append(others, place)
        yield [(with_last_weight(other_weights, w), moved) for w in PROBE_WEIGHTS]


def in_order(values: Values, weights: str, rates: str) -> Values:
    """With the classes of a distribution from the slowest to the fastest."""
    order = np.argsort(values[rates], kind="stable")
    return {**values, weights: values[weights][order], rates: values[rates][order]}


class Distribution:
    """Its methods take and give values by name, among those of a whole model."""

    parameters: tuple[Parameter, ...]
    n_classes: int

    def classes(self, values: Values) -> tuple[Number, Number]:
        """Weights and rates."""
        raise NotImplementedError

    def starts(self, mean: float) -> Iterator[Values]:
        raise NotImplementedError

    def constant(self, rate: float) -> Values:
        """The values at which all sites have one rate."""
        raise NotImplementedError

    def scaled(self, values: Values, factor: float) -> Values:
        """With every rate multiplied, if the mean is free."""
        raise NotImplementedError

    def probes(self, values: Values) -> Iterator[list[Values]]:
        yield from ()

    def tidy(self, values: Values) -> Values:
        return values

    def mean(self, values: Values) -> float:
        weights, rates = self.classes(values)
        return float(weights @ rates)


class GeneralDiscrete(Distribution):
    """Any rates with any weights. Probes try a class at `places` times the mean."""

    def __init__(self, weights: str, rates: Parameter, places: Sequence[float]) -> None:
        self.n_classes = rates.n_elements
        self.parameters = (proportions(self.n_classes)._replace(name=weights), rates)
        self._weights, self._rates, self._places = weights, rates.name, np.array(places)

    def classes(self, values: Values) -> tuple[Number, Number]:
        return values[self._weights], values[self._rates]

    def starts(self, mean: float) -> Iterator[Values]:
        return (self.named(w, mean * rates) for w, rates in discrete_starts(self.n_classes))

    def constant(self, rate: float) -> Values:
        return self.named(np.ones(1), np.full(1, rate))

    def scaled(self, values: Values, factor: float) -> Values:
        return {**values, self._rates: values[self._rates] * factor}

    def probes(self, values: Values) -> Iterator[list[Values]]:
        for step in relocations(*self.classes(values), self._places * self.mean(values)):
            yield [{**values, **self.named(*classes)} for classes in step]

    def tidy(self, values: Values) -> Values:
        return in_order(values, self._weights, self._rates)

    def named(self, weights: np.ndarray, rates: np.ndarray) -> Values:
        """Classes that are left over are empty."""
        padding = (0, self.n_classes - len(weights))
        return {
            self._weights: np.pad(weights, padding),
            self._rates: np.pad(rates, padding, "edge"),
        }


class Gamma(Distribution):
    """Without a parameter for the `mean`, the mean of all classes is 1.

    With the name of a share of sites whose rate is 0, those sites are the first class.
    """

    def __init__(
        self, n_classes: int, shape: str, mean: Parameter | None = None, zero: str | None = None
    ) -> None:
        self.n_classes = n_classes
        self._shape, self._mean, self._zero = shape, mean.name if mean else None, zero
        share = Parameter(zero, 0.0, 1 - 1e-6) if zero else None
        self.parameters = tuple(filter(None, (mean, gamma_shape(shape, 0.01), share)))

    def classes(self, values: Values) -> tuple[Number, Number]:
        n_moving = self.n_classes - bool(self._zero)
        weights, rates = np.full(n_moving, 1 / n_moving), gamma_means(values[self._shape], n_moving)
        if self._mean:
            rates = rates * values[self._mean]
        if not self._zero:
            return weights, rates
        moving = 1 - values[self._zero]
        return join(1 - moving, weights * moving), join(
            0.0, rates if self._mean else rates / moving
        )

    def starts(self, mean: float) -> Iterator[Values]:
        yield self._named(mean, 0.6, 0.05)
        yield self._named(mean * (1.5 if self._zero else 1), 4.0, 0.35)

    def constant(self, rate: float) -> Values:
        return self._named(rate, NO_VARIATION, 0.0)

    def scaled(self, values: Values, factor: float) -> Values:
        return {**values, self._mean: values[self._mean] * factor} if self._mean else values

    def _named(self, mean: float, shape: float, zero: float) -> Values:
        named = ((self._mean, mean), (self._shape, shape), (self._zero, zero))
        return {name: np.float64(value) for name, value in named if name}
