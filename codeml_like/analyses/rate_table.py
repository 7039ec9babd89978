"""A cheap likeness of a mixture whose classes differ in their synonymous rates too.

With kappa and the relative branch lengths held, such a class is a synonymous and a nonsynonymous
rate, so one table over both serves every model.
"""

import numpy as np

from ..engine.autodiff import Number, derive, plain
from ..engine.likelihood import Evaluation, mix
from ..engine.optimiser import Summit
from ..engine.parameters import LENGTHS, Values
from ..engine.workspace import DOUBLE
from ..models.base import CodonModel
from .gene import Objective
from .splines import LogSpline

_SYNONYMOUS = [0, 1e-3, 0.03, 0.12, 0.3, 0.6, 1.0, 1.7, 3, 6, 15, 60]
_NONSYNONYMOUS = [0, 1e-4, 0.002, 0.012, 0.04, 0.1, 0.22, 0.45, 0.9, 2, 4.5, 12, 60]


class RateTable:
    """Pattern log-likelihoods around the fit of the one-ratio model."""

    def __init__(self, one_ratio: Objective, summit: Summit) -> None:
        gene, mixture = one_ratio.gene, one_ratio.mixture(summit.values)
        self.log_likelihood = summit.log_likelihood
        self.rates, self.counts = mixture.rates, gene.patterns.counts
        self.time = float(summit.values[LENGTHS].sum() / mixture.flux[0]) + 1e-300
        self.splines = LogSpline(_SYNONYMOUS), LogSpline(_NONSYNONYMOUS)
        speeds, changes = (
            axis.ravel() for axis in np.meshgrid(*(s.rates for s in self.splines), indexing="ij")
        )
        omegas = (changes / speeds)[:, None]
        self.logs = one_ratio.at_other_omegas(summit.values, omegas, DOUBLE, speeds)


class RateLikeness:
    """The interpolated likelihood of one model. Only the total length of the tree counts."""

    def __init__(self, table: RateTable, model: CodonModel, n_branches: int) -> None:
        self._table = table
        self._model = model
        self.baseline = table.log_likelihood
        self.membership = np.ones((n_branches, 1))

    def shortest(self, anchor: np.ndarray) -> np.ndarray:
        return 0.02 * anchor * self._table.time

    def evaluate(self, values: Values, anchor: np.ndarray | None) -> Evaluation:
        classes = self._model.site_classes(*self._model.own(values))
        if anchor is None:
            speed, omega = classes.means(self._model.layout)
            anchor = speed * self._table.rates.flux(omega)
        synonymous = classes.speeds * (values[LENGTHS] / (anchor * self._table.time))
        return self._mixture(classes.weights, synonymous, synonymous * classes.omegas)

    def _mixture(self, weights: Number, synonymous: Number, nonsynonymous: Number) -> Evaluation:
        table, n_classes = self._table, len(plain(weights))
        rows, row_slopes = table.splines[0].weights(plain(synonymous))
        columns, column_slopes = table.splines[1].weights(plain(nonsynonymous))
        by_class = (rows[:, :, None] * columns[:, None]).reshape(n_classes, -1) @ table.logs
        by_pattern, ratios = mix(plain(weights), by_class)
        sums: list[np.ndarray] = []

        def slopes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            if not sums:
                shares = ratios * table.counts * plain(weights)[:, None]
                sums.append((shares @ table.logs.T).reshape(n_classes, rows.shape[1], -1))
            return (first[:, None] @ sums[0] @ second[:, :, None])[:, 0, 0]

        total = derive(
            float(table.counts @ by_pattern),
            (weights, lambda adjoint: adjoint * (ratios @ table.counts)),
            (synonymous, lambda adjoint: adjoint * slopes(row_slopes, columns)),
            (nonsynonymous, lambda adjoint: adjoint * slopes(rows, column_slopes)),
        )
        return Evaluation(total, by_pattern)
