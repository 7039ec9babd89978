"""A cheap likeness of every site model's likelihood, for trying many starts.

With kappa and the relative branch lengths held, a site class is just an omega and a rate. Each
pattern's log-likelihood is smooth in both, so a small table of them can be interpolated.
"""

import numpy as np

from ..engine.autodiff import Number, derive, plain
from ..engine.likelihood import Evaluation, mix
from ..engine.parameters import LENGTHS, Values
from ..models.base import CodonModel
from .gene import Objective

_OMEGAS = np.array([0, 1e-4, 1e-3, 0.005, 0.02, 0.06, 0.15, 0.3, 0.6, 1.1, 2, 4, 9, 25, 80])
_OFFSET = 1e-6  # omega is interpolated in log(omega + _OFFSET)
_RATES = np.array([0.6, 1.0, 1.6])
_FASTEST = 4.0  # extrapolating further could make a site ever more likely


def _rate_basis(rate: float) -> np.ndarray:
    """Rows of values and slopes. With n changes at a site, lnL is near a + n log(rate) - b rate."""
    return np.array([[1, np.log(rate), rate], [0, 1 / rate, 1]])


def _spline_pieces(knots: np.ndarray) -> np.ndarray:
    """A natural cubic spline: (interval, power, knot), from knot values to coefficients."""
    n, widths = len(knots), np.diff(knots)[:, None]
    values = np.eye(n)
    slopes = np.diff(values, axis=0) / widths
    system = np.eye(n)
    system[1:-1] = (
        widths[:-1] * values[:-2]
        + 2 * (widths[:-1] + widths[1:]) * values[1:-1]
        + widths[1:] * values[2:]
    )
    bends = np.linalg.solve(system, np.pad(3 * np.diff(slopes, axis=0), ((1, 1), (0, 0))))
    linear = slopes - widths * (2 * bends[:-1] + bends[1:]) / 3
    return np.stack(
        [values[:-1], linear, bends[:-1], np.diff(bends, axis=0) / (3 * widths)], axis=1
    )


class OmegaTable:
    """Pattern log-likelihoods around the `values` of a fitted site model."""

    def __init__(self, objective: Objective, values: Values) -> None:
        gene, mixture = objective.gene, objective.mixture(values)
        self._counts = gene.patterns.counts
        self._rates = mixture.rates
        times = values[LENGTHS] / mixture.flux
        self._total_time = max(float(times.sum()), 1e-300)
        self._knots = np.log(_OMEGAS + _OFFSET)
        self._pieces = _spline_pieces(self._knots)

        n_branches = len(times)
        omega_of, rate_of = np.divmod(np.arange(len(_OMEGAS) * len(_RATES)), len(_RATES))
        matrices = np.repeat(omega_of[:, None], n_branches, axis=1)
        classes = gene.classes(
            mixture.rates, _OMEGAS + _OFFSET, matrices, np.outer(_RATES, times).ravel()
        )
        classes = classes._replace(clocks=classes.clocks + n_branches * rate_of[:, None])
        table = gene.by_class(classes).reshape(len(_OMEGAS), len(_RATES), -1)
        to_basis = np.linalg.inv([_rate_basis(rate)[0] for rate in _RATES])
        self._table = np.einsum("br,wrh->bwh", to_basis, table).reshape(len(_RATES), -1)

    def evaluate(self, model: CodonModel, values: Values, anchor: np.ndarray | None) -> Evaluation:
        """Only the sum of the branch lengths counts. For the anchor, see Objective."""
        weights, omegas = model.site_classes(*model.own(values))
        flux = self._rates.flux(weights @ omegas) if anchor is None else anchor[0]
        lengths = values[LENGTHS]
        rate = lengths @ np.full(len(plain(lengths)), 1 / self._total_time) / flux
        return self._mixture(weights, omegas, rate)

    def _mixture(self, weights: Number, omegas: Number, rate: Number) -> Evaluation:
        shifted = plain(omegas) + _OFFSET
        position = np.minimum(np.log(shifted), self._knots[-1])
        interval = np.searchsorted(self._knots[1:-1], position)
        x = (position - self._knots[interval])[:, None]
        c0, c1, c2, c3 = self._pieces[interval].transpose(1, 0, 2)
        knot_weights = c0 + x * (c1 + x * (c2 + x * c3))
        at_rate, rate_slopes = (
            _rate_basis(min(plain(rate) + 1e-300, _FASTEST)) @ self._table
        ).reshape(2, len(_OMEGAS), -1)
        by_pattern, ratios = mix(plain(weights), knot_weights @ at_rate)
        posterior = ratios * self._counts * plain(weights)[:, None]

        def by_omega(adjoint: float) -> np.ndarray:
            slopes = ((c1 + x * (2 * c2 + 3 * x * c3)) * (posterior @ at_rate.T)).sum(axis=1)
            return adjoint * slopes / shifted * (position < self._knots[-1])

        def by_rate(adjoint: float) -> float:
            slope = np.vdot(knot_weights, posterior @ rate_slopes.T)
            return adjoint * slope * (plain(rate) < _FASTEST)

        total = derive(
            float(self._counts @ by_pattern),
            (weights, lambda adjoint: adjoint * (ratios @ self._counts)),
            (omegas, by_omega),
            (rate, by_rate),
        )
        return Evaluation(total, by_pattern)
