"""Reverse-mode differentiation of the small map from a model's parameters to its rates.

Code written with these operations runs unchanged on plain arrays, where it records nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

type Number = Any  # a float, an array or a Traced
type Pullback = Callable[[Any], Any]


class Traced:
    """A value that remembers how it was computed. The tape lists such values in that order."""

    __slots__ = ("adjoint", "links", "tape", "value")
    __array_ufunc__ = None  # makes `array * traced` call __rmul__

    def __init__(
        self, value: Any, tape: list[Traced], links: Sequence[tuple[Traced, Pullback]] = ()
    ) -> None:
        self.value = value
        self.tape = tape
        self.links = links
        self.adjoint: Any = None
        tape.append(self)

    def backward(self) -> None:
        """Leave the slope of this scalar in the `adjoint` of everything it depends on."""
        self.adjoint = 1.0
        # Emptying the tape also breaks the reference cycle between it and its values.
        while self.tape:
            node = self.tape.pop()
            if node.adjoint is None:
                continue
            for operand, pullback in node.links:
                share = pullback(node.adjoint)
                if _shape(share) != _shape(operand.value):
                    share = _fit_shape(share, _shape(operand.value))
                operand.adjoint = share if operand.adjoint is None else operand.adjoint + share

    def __add__(self, other: Number) -> Number:
        return derive(self.value + plain(other), (self, _same), (other, _same))

    __radd__ = __add__

    def __sub__(self, other: Number) -> Number:
        return derive(self.value - plain(other), (self, _same), (other, np.negative))

    def __rsub__(self, other: Number) -> Number:
        return derive(other - self.value, (self, np.negative))

    def __mul__(self, other: Number) -> Number:
        a, b = self.value, plain(other)
        return derive(a * b, (self, lambda g: g * b), (other, lambda g: g * a))

    __rmul__ = __mul__

    def __truediv__(self, other: Number) -> Number:
        return _divide(self, other)

    def __rtruediv__(self, other: Number) -> Number:
        return _divide(other, self)

    def __matmul__(self, other: Number) -> Number:
        return _vector_times(self, other)

    def __rmatmul__(self, other: Number) -> Number:
        return _vector_times(other, self)

    def __getitem__(self, index: Any) -> Number:
        def scatter(g: Any) -> np.ndarray:
            total = np.zeros(self.value.shape)
            if isinstance(index, np.ndarray):
                np.add.at(total, index, g)
            else:
                total[index] = g
            return total

        return derive(self.value[index], (self, scatter))

    def reshape(self, *shape: int) -> Number:
        return derive(self.value.reshape(shape), (self, lambda g: g.reshape(self.value.shape)))


def plain(x: Number) -> Any:
    """The value alone."""
    return x.value if type(x) is Traced else x


def derive(value: Any, *links: tuple[Number, Pullback]) -> Number:
    """A result, with the map from its adjoint to each operand's. Traced if an operand is."""
    live = [link for link in links if type(link[0]) is Traced]
    return Traced(value, live[0][0].tape, live) if live else value


def join(*parts: Number) -> Number:
    """Scalars and vectors, end to end."""
    values, links, start = [], [], 0
    for part in parts:
        value = plain(part)
        place: int | slice = slice(start, start + len(value)) if _shape(value) else start
        values.append(value if _shape(value) else (value,))
        links.append((part, _picker(place)))
        start += len(values[-1])
    return derive(np.concatenate(values), *links)


def minimum(x: Number, ceiling: Any) -> Number:
    value = plain(x)
    return derive(np.minimum(value, ceiling), (x, lambda g: g * (value <= ceiling)))


def maximum(x: Number, floor: Any) -> Number:
    value = plain(x)
    return derive(np.maximum(value, floor), (x, lambda g: g * (value >= floor)))


def exp(x: Number) -> Number:
    value = np.exp(plain(x))
    return derive(value, (x, lambda g: g * value))


def log(x: Number) -> Number:
    value = plain(x)
    return derive(np.log(value), (x, lambda g: g / value))


def weighted_rows(matrix: Number, weights: Number) -> Number:
    """A matrix times a vector. The operator @ takes the vector first."""
    a, b = plain(matrix), plain(weights)
    return derive(a @ b, (matrix, lambda g: np.outer(g, b)), (weights, lambda g: g @ a))


def _divide(top: Number, bottom: Number) -> Number:
    divisor = plain(bottom)
    ratio = plain(top) / divisor
    return derive(ratio, (top, lambda g: g / divisor), (bottom, lambda g: -g * ratio / divisor))


def _vector_times(vector: Number, other: Number) -> Number:
    a, b = plain(vector), plain(other)
    return derive(
        a @ b, (vector, lambda g: np.dot(b, g)), (other, lambda g: np.multiply.outer(a, g))
    )


def _same(adjoint: Any) -> Any:
    return adjoint


def _picker(place: int | slice) -> Pullback:
    return lambda adjoint: adjoint[place]


def _shape(value: Any) -> tuple[int, ...]:
    return getattr(value, "shape", ())


def _fit_shape(adjoint: np.ndarray, shape: tuple[int, ...]) -> Any:
    """Undo broadcasting."""
    if adjoint.ndim > len(shape):
        adjoint = adjoint.sum(axis=tuple(range(adjoint.ndim - len(shape))))
    if adjoint.shape != shape:
        spread = tuple(axis for axis, size in enumerate(shape) if size == 1)
        adjoint = adjoint.sum(axis=spread, keepdims=True)
    return adjoint
