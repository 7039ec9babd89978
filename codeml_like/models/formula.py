"""A user's function, recorded once as a list of steps.

The function is called with a symbol for each number, in NumPy arrays of objects where it takes a
vector, so that NumPy's own indexing, sums and products apply. The steps are plain data: they reach
other processes even if the function was typed into a notebook.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Real
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..engine.autodiff import Number, derive, exp, join, log, plain
from ..engine.parameters import Parameter
from .distributions import gamma_means
from .site import beta_medians

SUPPORTED = (
    "Use + - * / **, NumPy's exp, log, sqrt, power, log1p, expm1, tanh, sum and cumsum, indexing, "
    "lists and arrays, and beta_classes or gamma_classes."
)


def _power(base: Number, exponent: Number) -> Number:
    a, b = np.float64(plain(base)), plain(exponent)
    value = a**b
    return derive(
        value,
        (base, lambda g: g * b * a ** (b - 1) if b else 0.0),
        (exponent, lambda g: g * value * np.log(a) if value else 0.0),
    )


def _unary(function: Callable, slope: Callable) -> Callable[[Number], Number]:
    return lambda x: derive(function(plain(x)), (x, lambda g: g * slope(plain(x))))


_OPERATIONS: dict[str, Callable[..., Number]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": _power,
    "element": operator.getitem,
    "exp": exp,
    "log": log,
    "expm1": _unary(np.expm1, np.exp),
    "log1p": _unary(np.log1p, lambda x: 1 / (1 + x)),
    "tanh": _unary(np.tanh, lambda x: 1 - np.tanh(x) ** 2),
    "beta": beta_medians,
    "gamma": gamma_means,
}


class Step(NamedTuple):
    operation: str  # or "argument" or "constant"
    operands: tuple[Any, ...]  # earlier steps by number; else the argument's place, or the constant


class Formula(NamedTuple):
    steps: tuple[Step, ...]
    outputs: tuple[tuple[int, ...], ...]  # vectors, as the steps that are joined

    def __call__(self, *values: Number) -> list[Number]:
        """The values may be traced."""
        known: list[Number] = []
        for operation, operands in self.steps:
            if operation == "constant":
                known.append(operands[0])
            elif operation == "argument":
                known.append(values[operands[0]])
            else:
                known.append(_OPERATIONS[operation](*[known[i] for i in operands]))
        parts = ([known[i] for i in output] for output in self.outputs)
        return [join(*own) for own in parts]

    def arguments_behind(self, numbers: Iterable[int]) -> set[int]:
        """The places of the arguments that these steps depend on."""
        steps = (self.steps[number] for number in _needed(self.steps, numbers))
        return {step.operands[0] for step in steps if step.operation == "argument"}


def _needed(steps: Sequence[Step], numbers: Iterable[int]) -> list[int]:
    needed = set(numbers)
    for number in reversed(range(len(steps))):
        if number in needed and steps[number].operation in _OPERATIONS:
            needed.update(steps[number].operands)
    return sorted(needed)


def _method(operation: str, swapped: bool = False) -> Callable[..., Any]:
    def method(self: Symbol, *others: Any) -> Any:
        if not all(isinstance(other, Symbol | Real) for other in others):
            return NotImplemented
        return self.recorder.step(operation, *((*others, self) if swapped else (self, *others)))

    return method


class Symbol:
    """A number that depends on the parameters. NumPy finds `exp` and its like by their names."""

    def __init__(self, recorder: Recorder, number: int) -> None:
        self.recorder, self.number = recorder, number

    __add__, __radd__ = _method("+"), _method("+", True)
    __sub__, __rsub__ = _method("-"), _method("-", True)
    __mul__, __rmul__ = _method("*"), _method("*", True)
    __truediv__, __rtruediv__ = _method("/"), _method("/", True)
    __pow__, __rpow__ = _method("**"), _method("**", True)
    exp, log, tanh = _method("exp"), _method("log"), _method("tanh")
    expm1, log1p = _method("expm1"), _method("log1p")

    def __neg__(self) -> Symbol:
        return 0 - self

    def sqrt(self) -> Symbol:
        return self**0.5

    def _compare(self, *_: object) -> NoReturn:
        raise TypeError("a parameter is compared, as by if, min, max or sort; give bounds instead")

    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = __bool__ = _compare

    def __float__(self) -> NoReturn:
        raise TypeError("a parameter is made a plain float, as by math.exp or an array of floats")


class Recorder:
    def __init__(self) -> None:
        self._numbers: dict[tuple[Step, type], int] = {}

    def arguments(self, parameters: Sequence[Parameter]) -> dict[str, Any]:
        whole = (self._symbol(Step("argument", (place,))) for place in range(len(parameters)))
        return {
            p.name: symbol if p.size is None else self.elements(symbol, p.size)
            for p, symbol in zip(parameters, whole, strict=True)
        }

    def step(self, operation: str, *operands: Any) -> Symbol:
        return self._symbol(Step(operation, tuple(map(self._number, operands))))

    def count(self, value: int) -> Symbol:
        """A constant that stays a whole number."""
        return self._symbol(Step("constant", (value,)))

    def elements(self, vector: Symbol, size: int) -> np.ndarray:
        return np.array([self.step("element", vector, self.count(k)) for k in range(size)], object)

    def formula(self, outputs: Iterable[Sequence[Any]]) -> Formula:
        """Without the steps that the outputs do not need."""
        numbered = [[self._number(x) for x in output] for output in outputs]
        steps = [step for step, _ in self._numbers]
        numbered = [list(_whole_vectors(output, steps)) for output in numbered]
        needed = _needed(steps, (number for output in numbered for number in output))
        new = {old: number for number, old in enumerate(needed)}
        kept = (
            Step(name, tuple(new[i] for i in operands) if name in _OPERATIONS else operands)
            for name, operands in map(steps.__getitem__, new)
        )
        return Formula(tuple(kept), tuple(tuple(new[i] for i in output) for output in numbered))

    def _number(self, value: Any) -> int:
        if isinstance(value, Symbol):
            return value.number
        return self._symbol(Step("constant", (np.float64(value),))).number

    def _symbol(self, step: Step) -> Symbol:
        key = (step, type(step.operands[0]))  # 1 and 1.0 are equal, but only one is an index
        return Symbol(self, self._numbers.setdefault(key, len(self._numbers)))


def _whole_vectors(output: list[int], steps: Sequence[Step]) -> Iterator[int]:
    """A vector in place of all its elements in order, which spares taking it apart each time."""
    members: dict[int, list[int]] = {}
    for number, (operation, operands) in enumerate(steps):
        if operation == "element":
            members.setdefault(operands[0], []).append(number)
    place = 0
    while place < len(output):
        operation, (vector, *_) = steps[output[place]]
        own = members[vector] if operation == "element" else []
        is_whole = bool(own) and output[place : place + len(own)] == own
        yield vector if is_whole else output[place]
        place += len(own) if is_whole else 1


def flattened(nested: Any) -> list[Any]:
    """The numbers and symbols in any nesting of lists and arrays."""
    if isinstance(nested, np.ndarray):
        nested = nested.tolist()
    if isinstance(nested, Symbol | Real):
        return [nested]
    if not isinstance(nested, list | tuple):
        raise TypeError(f"it gives a {type(nested).__name__} where a number belongs")
    return [x for part in nested for x in flattened(part)]


def beta_classes(p: Any, q: Any, n_classes: int = 10) -> np.ndarray:
    """The medians of equally likely classes of a beta distribution, as in M7 and M8."""
    return _classes("beta", (p, q), n_classes)


def gamma_classes(shape: Any, n_classes: int = 10) -> np.ndarray:
    """The means of equally likely classes of a gamma distribution whose own mean is 1."""
    return _classes("gamma", (shape,), n_classes)


def _classes(operation: str, shapes: Sequence[Any], n_classes: int) -> np.ndarray:
    n_classes = operator.index(n_classes)
    if not 1 <= n_classes <= 1000:
        raise ValueError(f"{operation}_classes cannot make {n_classes} classes")
    for shape in shapes:
        if isinstance(shape, Symbol):
            recorder = shape.recorder
            vector = recorder.step(operation, *shapes, recorder.count(n_classes))
            return recorder.elements(vector, n_classes)
    return _OPERATIONS[operation](*shapes, n_classes)
