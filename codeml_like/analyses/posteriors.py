"""Which class each site belongs to: naive, and Bayes, empirical Bayes."""

from math import prod

import numpy as np

from ..engine import _grid
from ..engine.likelihood import mix
from ..engine.parameters import LENGTHS, Values
from ..models.base import CodonModel, Grid
from .gene import Objective
from .results import GridPosterior, SitePosteriors
from .site_rates import site_rates

MAX_GRID_POINTS = 10**7
_NEGLIGIBLE = 1e-7  # of the posterior, in all the grid points that are passed over


def naive_posteriors(objective: Objective, values: Values) -> SitePosteriors:
    """At the estimates (Nielsen & Yang 1998)."""
    model, mixture = objective.model, objective.mixture(values)
    weights = objective.process(values).weights
    classes = mix(weights, objective.by_class(values))[1] * weights[:, None]
    if model.has_switching:
        by_site = classes.T[objective.gene.patterns.of_site]
        return SitePosteriors(by_site, None, switching=by_site[:, -1])
    own_class = np.arange(model.n_classes)
    omegas = mixture.omegas[model.layout]
    speeds = mixture.class_speeds(model)

    def on_type(kind: int) -> SitePosteriors:
        own = _by_site(objective, classes, own_class, omegas[:, [kind]])
        rates = site_rates(own.classes, weights, speeds, omegas[:, kind])
        return own._replace(sd_omega=None, rates=rates)

    if omegas.shape[1] == 1:
        return on_type(0)
    posteriors = _by_site(objective, classes, own_class, omegas)
    if not model.has_branch_omegas:
        return posteriors
    can_be_selected = np.flatnonzero(weights @ (omegas > 1)).tolist()
    mean_omegas = np.average(omegas, axis=1, weights=values[LENGTHS] / mixture.flux + 1e-300)
    over_tree = site_rates(posteriors.classes, weights, speeds, mean_omegas)
    return posteriors._replace(
        rates=over_tree._replace(bayes_factors=None),
        by_branch={b: on_type(b)._replace(classes=posteriors.classes) for b in can_be_selected},
    )


def grid_size(grid: Grid) -> int:
    return len(grid.weights) * prod(map(len, grid.omega_axes.values()))


def grid_posteriors(objective: Objective, values: Values, grid: Grid) -> GridPosterior:
    """Averaged over a grid of the mixture's parameters (Yang, Wong & Nielsen 2005)."""
    omegas, class_of_row, members = _distinct_classes(grid)
    logs = objective.at_other_omegas(values, omegas)
    table = np.exp(np.maximum(logs - logs.max(axis=0), -600))

    n_weightings = len(grid.weights)
    weights = np.ascontiguousarray(np.pad(grid.weights, ((0, -n_weightings % 8), (0, 0)), "edge").T)
    counts = objective.gene.patterns.counts
    posterior = _grid.log_likelihoods(weights, members, table, counts)[:, :n_weightings]
    posterior = np.exp(np.maximum(posterior - posterior.max(), -100))
    posterior /= posterior.sum()
    significant = np.where(posterior > _NEGLIGIBLE / posterior.size, posterior, 0)
    rows = _grid.row_posteriors(weights, members, table, significant)

    by_weighting = posterior.sum(axis=0)
    marginals = _marginals(by_weighting, grid.weight_axes)
    marginals |= _marginals(posterior.sum(axis=1), grid.omega_axes)
    return GridPosterior(
        _by_site(objective, rows, class_of_row, omegas),
        grid.weight_axes | grid.omega_axes,
        marginals,
        None if grid.weight_axes else by_weighting,
    )


def _distinct_classes(grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every class on the grid once: its omegas, its class, and which each choice of omegas has."""
    axes = np.meshgrid(*grid.omega_axes.values(), indexing="ij", sparse=True)
    shape = tuple(map(len, grid.omega_axes.values()))
    omegas, members = [], []
    class_of_row: list[int] = []
    for k, by_type in enumerate(grid.omegas(*axes)):
        # A class varies only along the axes that it uses.
        variants = np.stack(np.broadcast_arrays(*by_type), axis=-1)
        rows = np.arange(variants[..., 0].size).reshape(variants.shape[:-1])
        members.append(np.broadcast_to(len(class_of_row) + rows, shape).ravel())
        class_of_row += [k] * rows.size
        omegas.append(variants.reshape(rows.size, -1))
    return np.concatenate(omegas), np.array(class_of_row), np.stack(members, axis=1)


def _marginals(posterior: np.ndarray, axes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    shape = [len(axis) for axis in axes.values()]
    return {
        name: np.moveaxis(posterior.reshape(shape), i, 0).reshape(shape[i], -1).sum(axis=1)
        for i, name in enumerate(axes)
    }


def _by_site(
    objective: Objective, rows: np.ndarray, class_of_row: np.ndarray, omegas: np.ndarray
) -> SitePosteriors:
    """From the probability that each pattern has the `omegas` of each row."""
    model: CodonModel = objective.model
    of_site = objective.gene.patterns.of_site
    classes = (rows.T @ np.equal.outer(class_of_row, np.arange(class_of_row[-1] + 1)))[of_site]
    if model.selected_classes:
        return SitePosteriors(classes, classes[:, model.selected_classes].sum(axis=1))
    if omegas.shape[1] > 1:
        return SitePosteriors(classes, None)
    omega = omegas[:, 0]
    selected, mean, square = (np.array([omega > 1, omega, omega**2]) @ rows)[:, of_site]
    return SitePosteriors(classes, selected, mean, np.sqrt(np.maximum(square - mean**2, 0)))
