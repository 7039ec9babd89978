"""A cheap likeness of a mixture's likelihood, for trying many starts.

With kappa and the relative branch lengths held, a site class is just an omega and a rate for each
type of branch. A pattern's log-likelihood is smooth in both, and nearly a sum over the types, so
a small table for each type can be interpolated.
"""

from typing import Any

import numpy as np

from ..engine import _mixtures
from ..engine.autodiff import Number, Traced, derive, plain
from ..engine.likelihood import Evaluation, is_impossible
from ..engine.optimiser import Summit
from ..engine.parameters import LENGTHS, Values
from ..engine.workspace import SINGLE
from ..models.base import CodonModel
from .gene import Objective
from .splines import LogSpline

_OMEGAS = [0, 1e-4, 1e-3, 0.005, 0.02, 0.06, 0.15, 0.3, 0.6, 1.1, 2, 4, 9, 25, 100, 999]
_FINE_OMEGAS = [0, 1e-5, 1e-4, 4e-4, *np.geomspace(1.2e-3, 12, 18), 30, 100]
_RATES = np.array([0.5, 1.0, 1.6])
SLOWEST, FASTEST = 0.2, 4.0  # extrapolating further can make a site ever more likely
# With n changes, lnL is near a + n log(rate) - b rate.
_TO_TERMS = np.linalg.inv(np.column_stack([np.ones(len(_RATES)), np.log(_RATES), _RATES]))


class OmegaTables:
    """Pattern log-likelihoods around the fit of a model with one type of branch."""

    def __init__(self, objective: Objective, summit: Summit, is_fine: bool = False) -> None:
        values, self.log_likelihood = summit.values, summit.log_likelihood
        mixture = objective.mixture(values)
        self._gene = objective.gene
        self._omega = mixture.mean_omegas[0]
        self.rates = mixture.rates
        self.times = values[LENGTHS] / mixture.flux
        self.spline = LogSpline(_FINE_OMEGAS if is_fine else _OMEGAS)
        self._n_knots = len(self.spline.knots)
        self._whole_tree = self._varying(np.ones(len(self.times), dtype=bool))

    def table(self, branch_types: np.ndarray, n_classes: int, n_types: int) -> Any:
        """The kernel that interpolates. The types add up to the table of the whole tree."""
        sizes, counts = np.bincount(branch_types, minlength=n_types), self._gene.patterns.counts
        rows = np.zeros((n_types, self._n_knots, 2, len(_RATES), -(-len(counts) // 8) * 8))
        values, bends = rows[:, :, 0, :, : len(counts)], rows[:, :, 1, :, : len(counts)]
        for kind in np.flatnonzero(sizes):
            if kind != sizes.argmax():
                values[kind] = self._varying(branch_types == kind)
        values[sizes.argmax()] = self._whole_tree - values.sum(axis=0)
        bends.swapaxes(1, 2)[:] = self.spline.bends @ values.swapaxes(1, 2)
        return _mixtures.Table(self.spline.knots, rows, counts.astype(float), n_classes)

    def _varying(self, branches: np.ndarray) -> np.ndarray:
        omega_of, rate_of = np.divmod(np.arange(self._n_knots * len(_RATES))[:, None], len(_RATES))
        classes = self._gene.classes(
            self.rates.at(np.append(self.spline.rates, self._omega)),
            np.where(branches, omega_of, self._n_knots),
            np.outer([*_RATES, 1], self.times).ravel(),
            self.rates.frequencies,
        )
        clocks = classes.clocks + len(branches) * np.where(branches, rate_of, len(_RATES))
        table = self._gene.by_class(classes._replace(clocks=clocks), SINGLE)
        table = table.reshape(self._n_knots, len(_RATES), -1)
        # Single precision may underflow at the lowest omegas, where the logs lie on a line.
        knots = self.spline.knots
        for k in reversed(range(self._n_knots - 2)):
            slope = (table[k + 2] - table[k + 1]) / (knots[k + 2] - knots[k + 1])
            on_line = table[k + 1] - slope * (knots[k + 1] - knots[k])
            table[k] = np.where(is_impossible(table[k]), on_line, table[k])
        return _TO_TERMS @ table


class OmegaLikeness:
    """The interpolated likelihood of one model. Only each type's total length counts."""

    def __init__(self, tables: OmegaTables, model: CodonModel, branch_types: np.ndarray) -> None:
        n_types = model.layout.shape[1]
        self._tables = tables
        self._model = model
        self.baseline = tables.log_likelihood
        self._table = tables.table(branch_types, model.n_classes, n_types)
        self.membership = np.equal.outer(branch_types, np.arange(n_types)) * 1.0
        self._times = tables.times @ self.membership + 1e-300

    def shortest(self, anchor: np.ndarray) -> np.ndarray:
        return SLOWEST * anchor * self._times

    def evaluate(self, values: Values, anchor: np.ndarray | None) -> Evaluation:
        weights, omegas, _ = self._model.site_classes(*self._model.own(values))
        omegas = omegas[self._model.layout]
        flux = self._tables.rates.flux(weights @ omegas) if anchor is None else anchor
        return self._mixture(weights, omegas, values[LENGTHS] / (flux * self._times))

    def _mixture(self, weights: Number, omegas: Number, rates: Number) -> Evaluation:
        positions, stretch = self._tables.spline.positions(plain(omegas))
        capped = np.minimum(plain(rates) + 1e-30, FASTEST)
        total, by_pattern = self._table.evaluate(plain(weights), positions, capped)
        if Traced not in map(type, (weights, omegas, rates)):
            return Evaluation(total, by_pattern)
        by_weight, by_position, by_rate = self._table.slopes()
        total = derive(
            total,
            (weights, by_weight.__mul__),
            (omegas, (by_position * stretch).__mul__),
            (rates, (by_rate * (capped < FASTEST)).__mul__),
        )
        return Evaluation(total, by_pattern)
