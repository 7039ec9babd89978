"""Five conditions that a transition matrix must meet if it is exp(Q) for a valid rate matrix Q."""

from typing import Any, NamedTuple
lazy import warnings

import numpy as np
lazy from scipy.linalg import logm

from ...data.matrix_reader import MAX_STATES
from .options import THRESHOLD

_ROW_SLACK = 0.02  # how far from 1 a row may sum: four cells, rounded to two decimals
_ZERO = 1e-14  # a singular value that rounding could account for
_SLACK = 1e-9  # for imaginary parts, for the region and for the threshold
_SAME = 1e-8  # of two eigenvalues


class Checks(NamedTuple):
    """The conditions are necessary, not sufficient."""

    # Checks 1 to 5. The last is None where there is no real principal logarithm.
    passed: tuple[bool | None, ...]
    determinant: float
    eigenvalues: np.ndarray  # complex, largest real part first
    least_rate: float | None  # the smallest entry of log P off its diagonal

    @property
    def failed_checks(self) -> list[int]:
        return [number for number, passed in enumerate(self.passed, 1) if passed is False]

    @property
    def embeddable(self) -> bool:
        return not self.failed_checks


def stochastic(matrix: Any) -> np.ndarray:
    """An array whose rows sum to exactly 1. ValueError unless they nearly did."""
    try:
        if np.iscomplexobj(matrix):
            raise TypeError
        rows = np.array(matrix, dtype=float, order="C")
    except TypeError, ValueError:
        raise ValueError("the matrix must be a square table of real numbers") from None
    if rows.ndim != 2 or rows.shape[0] != rows.shape[1] or not 2 <= len(rows) <= MAX_STATES:
        raise ValueError(
            f"the matrix must be square, with 2 to {MAX_STATES} rows, not of shape {rows.shape}"
        )
    is_valid = (rows >= -_SLACK) & (rows <= 1 + _ROW_SLACK)
    if not is_valid.all():
        i, j = np.argwhere(~is_valid)[0]
        raise ValueError(f"{rows[i, j]:g} in row {i + 1}, column {j + 1} is not a probability")
    rows = np.maximum(rows, 0)
    sums = rows.sum(axis=1)
    worst = np.abs(sums - 1).argmax()
    if abs(sums[worst] - 1) > _ROW_SLACK + _SLACK:
        raise ValueError(f"row {worst + 1} sums to {sums[worst]:g}, not 1")
    return rows / sums[:, None]


def check_matrix(matrix: Any, threshold: float = THRESHOLD) -> Checks:
    """Apply the five checks of Verbyla et al. (2013) to a matrix whose rows sum to 1.

    Check 5 fails if the principal logarithm has an entry below `threshold` off its diagonal.
    """
    if not threshold <= 0:
        raise ValueError(f"the threshold must be 0 or negative, not {threshold}")
    rows = stochastic(matrix)
    n = len(rows)
    values = np.sort_complex(np.linalg.eigvals(rows))[::-1]
    # Rounding can scatter a repeated eigenvalue of 0, but leaves the rank as it is.
    values[np.argsort(np.abs(values))[: n - _rank(rows)]] = 0
    values.imag[np.abs(values.imag) < _SLACK] = 0
    is_real = values.imag == 0
    negative, others = values[is_real & (values.real < 0)].real, values[~is_real]
    # The determinant's sign is taken from its factors, since it may underflow.
    is_positive = bool(values.all()) and len(negative) % 2 == 0
    multiplicities = (np.abs(negative[:, None] - negative) < _SAME).sum(axis=1)
    are_paired = np.allclose(np.sort(others), np.sort(others.conj()), rtol=0, atol=_SAME)
    # Runnenberg's (1962) region
    reach = np.exp(-np.abs(np.angle(values)) * np.tan(np.pi / n))

    least = None
    if values.all() and not len(negative):
        least = float(logarithm(rows)[~np.eye(n, dtype=bool)].min())
    passed = (
        is_positive,
        not (multiplicities % 2).any(),
        bool(are_paired),
        bool((np.abs(values) <= reach + _SLACK).all()),
        None if least is None else least >= threshold - _SLACK,
    )
    return Checks(passed, float(values.prod().real) + 0.0, values, least)


def _rank(matrix: np.ndarray) -> int:
    return int(np.linalg.matrix_rank(matrix, tol=_ZERO))


def logarithm(matrix: np.ndarray) -> np.ndarray:
    """The real part of the principal logarithm. A singular matrix has none, and gets P - I."""
    if _rank(matrix) < len(matrix):
        return matrix - np.eye(len(matrix))
    values, vectors = np.linalg.eig(matrix)
    if np.linalg.cond(vectors) < 1e5:
        logs = np.log(values.astype(complex))
        return ((vectors * logs) @ np.linalg.inv(vectors)).real
    # Without a full set of eigenvectors, the slower Schur method is needed.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of matrices that are nearly singular
        return logm(matrix).real
