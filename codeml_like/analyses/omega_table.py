"""A cheap likeness of a mixture's likelihood, for trying many starts.

With kappa and the relative branch lengths held, a site class is just an omega and a rate for each
type of branch. A pattern's log-likelihood is smooth in both, and nearly a sum over the types, so
a small table for each type can be interpolated.
"""

import numpy as np

from ..engine.autodiff import Number, derive, plain
from ..engine.likelihood import Evaluation, is_impossible, mix
from ..engine.optimiser import Summit
from ..engine.parameters import LENGTHS, Values
from ..engine.workspace import SINGLE
from ..models.base import CodonModel
from .gene import Objective
from .splines import LogSpline

_OMEGAS = [0, 1e-4, 1e-3, 0.005, 0.02, 0.06, 0.15, 0.3, 0.6, 1.1, 2, 4, 9, 25, 100, 999]
_RATES = np.array([0.5, 1.0, 1.6])
_SLOWEST, _FASTEST = 0.2, 4.0  # extrapolating further can make a site ever more likely


def _rate_basis(rates: np.ndarray) -> np.ndarray:
    """(n_rates, value or slope, term). With n changes, lnL is near a + n log(rate) - b rate."""
    return np.array([[[1, np.log(rate), rate], [0, 1 / rate, 1]] for rate in rates.tolist()])


class OmegaTables:
    """Pattern log-likelihoods around the fit of the one-ratio model."""

    def __init__(self, one_ratio: Objective, summit: Summit) -> None:
        values, self.log_likelihood = summit.values, summit.log_likelihood
        mixture = one_ratio.mixture(values)
        self._gene = one_ratio.gene
        self._omega = values["omega"]
        self.rates = mixture.rates
        self.counts = self._gene.patterns.counts
        self.times = values[LENGTHS] / mixture.flux
        self.spline = LogSpline(_OMEGAS)
        self._whole_tree = self._varying(np.ones(len(self.times), dtype=bool))

    def by_type(self, branch_types: np.ndarray, n_types: int) -> np.ndarray:
        """(type, rate term, knot and pattern). The types add up to the table of the whole tree."""
        sizes = np.bincount(branch_types, minlength=n_types)
        tables = np.zeros((n_types, *self._whole_tree.shape))
        for kind in np.flatnonzero(sizes):
            if kind != sizes.argmax():
                tables[kind] = self._varying(branch_types == kind)
        tables[sizes.argmax()] = self._whole_tree - tables.sum(axis=0)
        return tables

    def _varying(self, branches: np.ndarray) -> np.ndarray:
        omega_of, rate_of = np.divmod(np.arange(len(_OMEGAS) * len(_RATES))[:, None], len(_RATES))
        classes = self._gene.classes(
            self.rates.at(np.append(self.spline.rates, self._omega)),
            np.where(branches, omega_of, len(_OMEGAS)),
            np.outer([*_RATES, 1], self.times).ravel(),
            self.rates.frequencies,
        )
        clocks = classes.clocks + len(branches) * np.where(branches, rate_of, len(_RATES))
        table = self._gene.by_class(classes._replace(clocks=clocks), SINGLE)
        table = table.reshape(len(_OMEGAS), len(_RATES), -1)
        # Single precision may underflow at the lowest omegas, where the logs lie on a line.
        knots = self.spline.knots
        for k in reversed(range(len(_OMEGAS) - 2)):
            slope = (table[k + 2] - table[k + 1]) / (knots[k + 2] - knots[k + 1])
            on_line = table[k + 1] - slope * (knots[k + 1] - knots[k])
            table[k] = np.where(is_impossible(table[k]), on_line, table[k])
        to_terms = np.linalg.inv(_rate_basis(_RATES)[:, 0])
        return to_terms @ table.transpose(1, 0, 2).reshape(len(_RATES), -1)


class OmegaLikeness:
    """The interpolated likelihood of one model. Only each type's total length counts."""

    def __init__(self, tables: OmegaTables, model: CodonModel, branch_types: np.ndarray) -> None:
        n_types = model.layout.shape[1]
        self._tables = tables
        self._model = model
        self.baseline = tables.log_likelihood
        self._by_type = tables.by_type(branch_types, n_types)
        self.membership = np.equal.outer(branch_types, np.arange(n_types)) * 1.0
        self._times = tables.times @ self.membership + 1e-300

    def shortest(self, anchor: np.ndarray) -> np.ndarray:
        return _SLOWEST * anchor * self._times

    def evaluate(self, values: Values, anchor: np.ndarray | None) -> Evaluation:
        weights, omegas, _ = self._model.site_classes(*self._model.own(values))
        omegas = omegas[self._model.layout]
        flux = self._tables.rates.flux(weights @ omegas) if anchor is None else anchor
        return self._mixture(weights, omegas, values[LENGTHS] / (flux * self._times))

    def _mixture(self, weights: Number, omegas: Number, rates: Number) -> Evaluation:
        """Below, arrays run over (type, class or knot, knot or pattern)."""
        counts = self._tables.counts
        knot_weights, knot_slopes = self._tables.spline.weights(plain(omegas).T)
        basis = _rate_basis(np.minimum(plain(rates) + 1e-30, _FASTEST))
        both = (basis @ self._by_type).reshape(len(basis), 2 * len(_OMEGAS), -1)
        by_class = (knot_weights @ both[:, : len(_OMEGAS)]).sum(axis=0)
        by_pattern, ratios = mix(plain(weights), by_class)
        sums: list[np.ndarray] = []

        def over_patterns() -> np.ndarray:
            if not sums:
                sums.append((ratios * counts * plain(weights)[:, None]) @ both.transpose(0, 2, 1))
            return sums[0]

        def by_omega(adjoint: float) -> np.ndarray:
            slopes = knot_slopes * over_patterns()[..., : len(_OMEGAS)]
            return adjoint * slopes.sum(axis=2).T

        def by_rate(adjoint: float) -> np.ndarray:
            slopes = (knot_weights * over_patterns()[..., len(_OMEGAS) :]).sum(axis=(1, 2))
            return adjoint * slopes * (plain(rates) < _FASTEST)

        total = derive(
            float(counts @ by_pattern),
            (weights, lambda adjoint: adjoint * (ratios @ counts)),
            (omegas, by_omega),
            (rates, by_rate),
        )
        return Evaluation(total, by_pattern)
