"""From a user's function and bounds to a site model, with every mistake found before a fit."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import signature
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ..data.errors import InputError
from ..data.messages import quoted
from ..engine.autodiff import Traced, join, plain
from ..engine.parameters import Parameter, Space, Values, proportions
from .base import MAX_OMEGA, CodonModel, ratio
from .catalogue import MAX_CLASSES, choose_model, is_free_name
from .custom import Declared, SiteModel, built, sample_points, spread_starts
from .formula import SUPPORTED, Formula, Recorder, flattened

# The rate matrix, the tree and the reports have parameters of these names.
_TAKEN = (
    "kappa alpha beta k exchangeabilities branch_lengths branch_omegas class_omegas clade_omegas "
    "clock_rate relative_rates age_shares root_age length_factor mutation_ratios "
    "base_ratios codon_frequencies amino_acid_frequencies"
).split()


class Bounded(NamedTuple):
    """A parameter between two bounds, or a vector of `size` of them."""

    lower: float
    upper: float = MAX_OMEGA
    size: int | None = None


class Proportions(NamedTuple):
    """A vector of `size` shares that sum to 1."""

    size: int


def site_model(
    name: str,
    parameters: Mapping[str, Bounded | Proportions],
    *,
    starts: Iterable[Mapping[str, Any]] = (),
    null: SiteModel | str | Mapping[str, float] | None = None,
    from_null: Callable[..., Mapping[str, Any]] | None = None,
    citation: str = "declared by the user",
) -> Callable[[Callable[..., Any]], SiteModel]:
    """Declare a model, by decorating a function from `parameters` to `(weights, omegas)`.

    `starts` are tried beside those that follow from the bounds. `null` is either some parameters
    with the values that fix them, or another site model; `from_null` then takes the parameters of
    that model and gives the values of this one that mean the same.
    """
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name)):
        raise InputError(
            "site_model takes a name first: a letter, then up to 39 letters, digits or underscores."
        )
    if not is_free_name(name):
        raise InputError(f"{name} would be taken for a built-in model. Choose another name.")

    def declare(function: Callable[..., Any]) -> SiteModel:
        try:
            with np.errstate(all="ignore"):
                own = tuple(_parameter(*item) for item in parameters.items())
                formula, n_classes = _classes(function, own)
                model = SiteModel(name, name, _by_role(own, formula), formula, n_classes, citation)
                _check_classes(model)
                model = model._replace(starts=tuple(_start(own, start) for start in starts))
                return _with_null(model, null, from_null)
        except InputError as error:
            raise InputError(f"the model {name}: {error}") from error.__cause__

    return declare


def _parameter(name: str, kind: Bounded | Proportions) -> Parameter:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", str(name)) or name in _TAKEN:
        raise InputError(
            f"a parameter cannot be called {quoted(str(name))}. Use lower-case letters, digits "
            f"and underscores, and none of {', '.join(_TAKEN)}."
        )
    if not isinstance(kind, Bounded | Proportions):
        raise InputError(f"declare {name} as Bounded(lower, upper) or as Proportions(size).")
    is_scalar = isinstance(kind, Bounded) and kind.size is None
    if not (is_scalar or (isinstance(kind.size, Integral) and 2 <= kind.size <= MAX_CLASSES)):
        raise InputError(f"the size of {name} must be a whole number from 2 to {MAX_CLASSES}.")
    if isinstance(kind, Proportions):
        return proportions(kind.size)._replace(name=name)
    if not (all(isinstance(x, Real) for x in kind[:2]) and -1e9 < kind.lower <= kind.upper < 1e9):
        raise InputError(f"the bounds of {name} must be finite numbers, the lower one first.")
    lower, upper = float(kind.lower), float(kind.upper)
    if lower < 0:
        return Parameter(name, lower, upper, kind.size)
    return ratio(name, lower, upper, size=kind.size)


def _by_role(parameters: Sequence[Parameter], formula: Formula) -> tuple[Parameter, ...]:
    """Shares and shapes are climbed in the coordinates that the built-in models give them."""
    of_weights = formula.arguments_behind(formula.outputs[0])
    shapes = formula.arguments_behind(
        number for number, step in enumerate(formula.steps) if step.operation in ("beta", "gamma")
    )

    def adapted(place: int, p: Parameter) -> Parameter:
        if place in of_weights and p.upper <= 1:
            return p._replace(midpoint=np.inf)
        if place in shapes and p.lower > 0:
            return p._replace(midpoint=2.0, is_shape=True)
        return p

    return tuple(adapted(*item) for item in enumerate(parameters))


def _record(
    function: Callable[..., Any], parameters: Sequence[Parameter], who: str
) -> tuple[Recorder, Any]:
    recorder = Recorder()
    arguments = recorder.arguments(parameters)
    try:
        signature(function).bind(**arguments)
    except TypeError:
        raise InputError(f"{who} must take the arguments {', '.join(arguments)}.") from None
    try:
        return recorder, function(**arguments)
    except (TypeError, ValueError, AttributeError) as error:
        problem = str(error.__cause__ or error).rstrip(".")
        if missing := re.search(r"callable (\w+) method|ufunc '(\w+)'", str(error)):
            problem = f"it calls {missing[1] or missing[2]}"
        raise InputError(f"{who} cannot be differentiated: {problem}. {SUPPORTED}") from error


def _numbers(nested: Any, what: str) -> list[Any]:
    try:
        return flattened(nested)
    except TypeError as error:
        raise InputError(f"for {what}, {error}.") from None


def _classes(function: Callable[..., Any], parameters: Sequence[Parameter]) -> tuple[Formula, int]:
    if not Space(parameters).n_free:
        raise InputError("it needs a parameter to estimate.")
    recorder, returned = _record(function, parameters, "its function")
    if not (isinstance(returned, tuple | list) and len(returned) == 2):
        raise InputError("its function must return two lists: the weights, and the omegas.")
    weights, omegas = map(_numbers, returned, ("the weights", "the omegas"), strict=True)
    if len(weights) != len(omegas) or not 2 <= len(weights) <= MAX_CLASSES:
        raise InputError(
            f"it needs a weight and an omega for each of 2 to {MAX_CLASSES} classes, but has "
            f"{len(weights)} and {len(omegas)}."
        )
    formula = recorder.formula([weights, omegas])
    used = formula.arguments_behind(range(len(formula.steps)))
    if unused := [p.name for place, p in enumerate(parameters) if place not in used]:
        raise InputError(f"{unused[0]} has no effect, but would count as a degree of freedom.")
    return formula, len(weights)


def _check_classes(model: SiteModel) -> None:
    space = Space(model.parameters)
    for point in sample_points(model.parameters):
        flat = Traced(point, [])
        weights, omegas = model.formula(*space.values(flat).values())
        both = join(weights, omegas)
        (both @ np.ones(2 * model.n_classes)).backward()
        weights, omegas = plain(weights), plain(omegas)
        if not np.isfinite([*plain(both), *flat.adjoint[space.free]]).all():
            problem = "a weight, an omega or a slope is not finite. Narrow the bounds"
        elif abs(weights.sum() - 1) > 1e-9:
            problem = f"the weights sum to {weights.sum():.10g}, not to 1"
        elif weights.min() < -1e-15 or omegas.min() < 0:
            problem = f"{'an omega' if omegas.min() < 0 else 'a weight'} is negative"
        else:
            continue
        raise InputError(f"at {_spelt(space.values(point))}, {problem}.")


def _spelt(values: Values) -> str:
    return ", ".join(
        f"{name} = {' '.join(f'{x:.4g}' for x in np.ravel(value))}"
        for name, value in values.items()
    )


def _in_order(parameters: Sequence[Parameter], given: Any, what: str) -> list[list[Any]]:
    names = [p.name for p in parameters]
    if not isinstance(given, Mapping) or set(given) != set(names):
        raise InputError(f"{what} must be a dictionary with the keys {', '.join(names)}.")
    vectors = [_numbers(given[name], f"{name} in {what}") for name in names]
    for p, vector in zip(parameters, vectors, strict=True):
        if len(vector) != (p.size or 1):
            raise InputError(f"{p.name} has size {p.size or 1}, but {len(vector)} in {what}.")
    return vectors


def _start(parameters: Sequence[Parameter], given: Mapping[str, Any]) -> tuple[Any, ...]:
    vectors = _in_order(parameters, given, "a start")
    for p, vector in zip(parameters, vectors, strict=True):
        _check_within(p, vector, "a start")
    return tuple(tuple(v) if p.size else v[0] for p, v in zip(parameters, vectors, strict=True))


def _check_within(p: Parameter, vector: Sequence[float], what: str) -> None:
    if p.is_simplex and not (min(vector) >= 0 and abs(sum(vector) - 1) < 1e-6):
        raise InputError(f"in {what}, {p.name} must be shares that sum to 1.")
    if not p.is_simplex and not all(p.lower <= x <= p.upper for x in vector):
        raise InputError(f"in {what}, {p.name} must lie between {p.lower:g} and {p.upper:g}.")


def _with_null(model: SiteModel, null: Any, from_null: Callable[..., Any] | None) -> SiteModel:
    if isinstance(null, str | SiteModel) != (from_null is not None):
        raise InputError("from_null and a null that is another model need each other.")
    if null is None:
        return model
    if from_null is None:
        model = model._replace(null=_fixed(model, null))
    else:
        smaller = _other_model(null)
        recorder, returned = _record(from_null, smaller.parameters, "from_null")
        embedding = recorder.formula(_in_order(model.parameters, returned, "what from_null gives"))
        model = model._replace(null=null, embedding=embedding)
        _check_nesting(smaller, model.built())
    if Space(built(model.null).parameters).n_free >= Space(model.parameters).n_free:
        raise InputError("its null must have fewer free parameters than it has.")
    return model


def _fixed(model: SiteModel, values: Any) -> SiteModel:
    by_name = {p.name: p for p in model.parameters}
    can_be_fixed = [p.name for p in model.parameters if not p.is_simplex]
    if not isinstance(values, Mapping) or not all(
        name in can_be_fixed and isinstance(value, Real) for name, value in values.items()
    ):
        raise InputError(
            f"null must be a model, or a dictionary of numbers for {' or '.join(can_be_fixed)}."
        )
    for name, value in values.items():
        _check_within(by_name[name], [value], "the null")
        by_name[name] = by_name[name].fixed_at(float(value))
    return model._replace(name=f"{model.name}_null", parameters=tuple(by_name.values()))


def _other_model(null: SiteModel | str) -> CodonModel:
    if isinstance(null, SiteModel):
        return null.built()
    choice = choose_model(null)
    if not (re.fullmatch(r"M[0-9]+(a|a_rel)?", choice.family) and not choice.form):
        raise InputError(f"its null must be a site model, from M0 to M13, and not {choice.name}.")
    if choice.multiple_hits:
        raise InputError("name its null without wDT. The test with wDT on both then follows.")
    return built(null)


def _check_nesting(null: CodonModel, model: Declared) -> None:
    """Both must give omega the same distribution, in whatever order and with whatever repeats."""

    def transform(own: CodonModel, values: Values) -> np.ndarray:
        weights, omegas, _ = own.site_classes(*own.own(values))
        return weights @ np.exp(-np.outer(omegas, [0.01, 0.1, 0.5, 2, 10, 50]))

    for start in list(spread_starts(null.parameters))[:3]:
        values = null.named(start)
        embedded = Space(model.parameters).bounded(model.embedded(values))
        if not np.allclose(transform(null, values), transform(model, embedded), 0, 1e-4):
            raise InputError(
                f"{null.name} at {_spelt(values)} is not this model at {_spelt(embedded)}, which "
                "from_null gives within the bounds. A test needs a null that is a special case."
            )
