"""A site model that a user has declared, with starts and probes worked out from its formula."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ..data.tree import Tree
from ..engine.autodiff import Number, Traced, log, minimum
from ..engine.parameters import Parameter, Space, Values
from .base import (
    MAX_OMEGA,
    POSITIVE_SELECTION,
    PROBE_ANY_OMEGAS,
    PROBE_WEIGHTS,
    SITE_VARIATION,
    CodonModel,
    Null,
    SiteClasses,
    with_last_weight,
)
from .catalogue import choose_model
from .formula import Formula
from .site import one_type

# Of each start: how much rarer the last class of some proportions is than the first, and how far
# between their bounds the first and the last of the other parameters lie.
_START_SHAPES = (
    (0.15, 0.2, 0.35),
    (0.01, 0.35, 0.8),
    (0.6, 0.05, 0.1),
    (3.0, 0.02, 0.5),
    (0.1, 0.8, 0.25),
    (0.05, 0.55, 0.6),
)
_MEAN_OVER_M0 = 1.2  # one ratio misses the changes that fast sites hide
_MOST_STEPS = 8
_MARGIN = 0.07  # in radians; a climb is slow to leave a bound
_ANY_TREE = Tree("", 1, np.ones(1, int), np.zeros(1, int), np.zeros(1, int), None)

Own = Sequence[Any]  # values in the order of a model's parameters


class SiteModel(NamedTuple):
    """What `site_model` makes. Give it wherever a model's name can stand."""

    name: str
    family: str  # the name of the model that this is a fixed form of, or else its own
    parameters: tuple[Parameter, ...]
    formula: Formula  # to weights and omegas
    n_classes: int
    citation: str
    starts: tuple[tuple[Any, ...], ...] = ()
    null: Any = None  # another SiteModel, or the name of a built-in one
    embedding: Formula | None = None  # from the null's values, unless its parameters are these

    def __repr__(self) -> str:
        names = ", ".join(p.name for p in self.parameters)
        return f"<site model {self.name}({names}) with {self.n_classes} classes>"

    def built(self) -> Declared:
        return Declared(self)


def built(model: SiteModel | str) -> CodonModel:
    """Site models are the same on every tree."""
    return model.built() if isinstance(model, SiteModel) else choose_model(model).on(_ANY_TREE)


class Declared(CodonModel):
    def __init__(self, declaration: SiteModel) -> None:
        self._declaration = declaration
        self.name, self.family = declaration.name, declaration.family
        self.citation, self.parameters = declaration.citation, declaration.parameters
        self.layout = one_type(declaration.n_classes)
        self._null = built(declaration.null) if declaration.null else None

    def site_classes(self, *values: Number) -> SiteClasses:
        weights, omegas = self._declaration.formula(*values)
        return SiteClasses(weights, minimum(omegas, MAX_OMEGA))

    def starts(self, omega: float) -> Iterator[Own]:
        yield from self._declaration.starts
        yield from (self._with_mean(start, omega) for start in spread_starts(self.parameters))

    def probes(self, *values: Number) -> Iterator[list[Own]]:
        for place, element, weigh in self._movable_classes:
            p = self.parameters[place]
            for omega in dict.fromkeys(np.clip(PROBE_ANY_OMEGAS, p.lower, p.upper).tolist()):
                moved = _with_element(values, place, element, omega)
                yield [weigh(moved, weight) for weight in PROBE_WEIGHTS]

    def nulls(self) -> Iterator[Null]:
        null = self._null
        if null is not None:
            adds_selection = _allows_selection(self) and not _allows_selection(null)
            process = POSITIVE_SELECTION if adds_selection else SITE_VARIATION
            yield Null(null, self.embedded, (process,))

    def embedded(self, values: Values) -> Values:
        null, embedding = self._null, self._declaration.embedding
        if null is None or embedding is None:
            return values
        own = zip(self.parameters, embedding(*null.own(values)), strict=True)
        return self.named([vector if p.size else vector[0] for p, vector in own])

    def _with_mean(self, start: Own, omega: float) -> Own:
        """Nearby values whose mean omega is about M0's, for only there can starts be screened."""
        space = Space(self.parameters)
        angles = space.angles(space.flatten(self.named(start)))
        for _ in range(_MOST_STEPS):
            flat = Traced(space.at(np.sin(angles) ** 2), [])
            weights, omegas, _ = self.site_classes(*self.own(space.values(flat)))
            excess = log((weights @ omegas + 1e-9) / (_MEAN_OVER_M0 * omega))
            excess.backward()
            slopes = space.share_slopes(flat) * np.sin(2 * angles)
            if abs(excess.value) < 0.1:
                break
            step = np.clip(excess.value * slopes / (slopes @ slopes + 1e-9), -0.2, 0.2)
            angles = np.clip(angles - step, _MARGIN, np.pi / 2 - _MARGIN)
        return self.own(space.values(flat.value))

    @cached_property
    def _movable_classes(self) -> list[tuple[int, int, Callable[[Own, float], Own]]]:
        """Each element that sets the omega of one class alone, and how to weigh that class."""
        start, other, *_ = spread_starts(self.parameters)
        classes, lone = self.site_classes(*start), []
        weighers: list[Callable[[Own, float], Own]] = []
        for place, p in enumerate(self.parameters):
            for element in range(p.size or 1):
                if p.is_simplex:
                    weighers.append(partial(_with_weight, place, element))
                    continue
                value = np.ravel(other[place])[element]
                moved = self.site_classes(*_with_element(start, place, element, value))
                changed = np.flatnonzero(moved.omegas != classes.omegas)
                if (moved.weights != classes.weights).any():
                    ends = (p.lower, p.upper), (p.upper, p.lower)
                    weighers += [partial(_with_share, place, element, *own) for own in ends]
                elif len(changed) == 1:
                    lone.append((place, element, changed[0]))
        weighers = weighers or [_unweighed]
        gains = np.array(
            [
                self.site_classes(*weigh(start, 0.9)).weights
                - self.site_classes(*weigh(start, 0.001)).weights
                for weigh in weighers
            ]
        )
        return [(place, element, weighers[gains[:, k].argmax()]) for place, element, k in lone]


def _with_element(values: Own, place: int, element: int, value: float) -> Own:
    changed = np.array(values[place], float)
    changed.flat[element] = value
    return (*values[:place], changed[()], *values[place + 1 :])


def _with_weight(place: int, element: int, values: Own, weight: float) -> Own:
    last = np.roll(values[place], -element - 1) + 1e-9  # the others may all be empty
    changed = np.roll(with_last_weight(last, weight), element + 1)
    return (*values[:place], changed, *values[place + 1 :])


def _with_share(
    place: int, element: int, first: float, last: float, values: Own, share: float
) -> Own:
    return _with_element(values, place, element, first + share * (last - first))


def _unweighed(values: Own, _: float) -> Own:
    return values


def spread_starts(parameters: Sequence[Parameter]) -> Iterator[Own]:
    """Values of several shapes, for a model of which nothing is known but its bounds."""
    others = Space([p for p in parameters if not p.is_simplex])
    for rarity, first, last in _START_SHAPES:
        values = others.values(others.at(np.linspace(first, last, others.n_free)))
        for p in parameters:
            if p.is_simplex:
                weights = rarity ** np.linspace(0, 1, p.size or 1)
                values[p.name] = weights / weights.sum()
        yield tuple(values[p.name] for p in parameters)


def sample_points(parameters: Sequence[Parameter]) -> Iterator[np.ndarray]:
    """Flat vectors: first within the bounds, and then with more and more values on them."""
    space, random = Space(parameters), np.random.default_rng(0)
    for on_bounds in np.repeat([0, 0.3, 0.7, 1], 12):
        shares = random.uniform(0.02, 0.98, space.n_free)
        yield space.at(np.where(random.random(space.n_free) < on_bounds, shares.round(), shares))


def _allows_selection(model: CodonModel) -> bool:
    """Whether some omega can pass 1."""
    space = Space(model.parameters)
    corners = (space.at(np.full(space.n_free, share)) for share in (0.0, 0.5, 1.0))
    points = [*(model.own(space.values(flat)) for flat in corners), *model.starts(0.3)]
    return any(model.site_classes(*model.own(model.named(own))).omegas.max() > 1 for own in points)
