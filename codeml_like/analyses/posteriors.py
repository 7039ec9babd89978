"""Which class each site belongs to: naive, and Bayes, empirical Bayes."""

from functools import partial
from itertools import product
from math import prod

import numpy as np

from ..engine.likelihood import mix
from ..engine.parameters import LENGTHS, Values
from ..models.base import CodonModel, Grid
from .gene import Objective
from .grid_sums import GridSums
from .results import GridPosterior, SitePosteriors
from .synonymous_rates import site_rates
lazy from .grid_sampling import sampled_sums

N_DRAWS = 10_000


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

    def with_omegas(ratios: np.ndarray) -> SitePosteriors:
        return _by_site(objective, _moments(model, classes, own_class, ratios), model.n_classes)

    def on_type(kind: int) -> SitePosteriors:
        own = with_omegas(omegas[:, [kind]])
        rates = site_rates(own.classes, weights, speeds, omegas[:, kind])
        return own._replace(sd_omega=None, rates=rates)

    if omegas.shape[1] == 1:
        return on_type(0)
    posteriors = with_omegas(omegas)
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


def grid_posteriors(
    objective: Objective,
    values: Values,
    grid: Grid,
    most_exact: float = 10**7,
    n_draws: int = N_DRAWS,
) -> GridPosterior:
    """Averaged over a grid of the mixture's parameters (Yang, Wong & Nielsen 2005).

    With more than `most_exact` points, the omegas of its clades are sampled.
    """
    grid_sums, moments = GridSums(objective, values, grid), partial(_moments, objective.model)
    is_exact = grid_size(grid) <= most_exact
    if is_exact:
        levels = np.array(list(product(range(10), repeat=grid.n_clades)), dtype=np.intp)
        sums = grid_sums.total(levels, np.zeros(len(levels)), moments)
    else:
        sums = sampled_sums(grid_sums, values["clade_omegas"], moments, n_draws)
    names = list(grid.omega_axes)
    n_shared = len(names) - grid.n_clades
    marginals = _marginals(sums.by_weighting, grid.weight_axes)
    marginals |= _marginals(sums.by_shared, {n: grid.omega_axes[n] for n in names[:n_shared]})
    marginals |= zip(names[n_shared:], sums.by_clade, strict=True)
    return GridPosterior(
        _by_site(objective, sums.moments, grid.weights.shape[1]),
        grid.weight_axes | grid.omega_axes,
        marginals,
        None if grid.weight_axes else sums.by_weighting,
        is_sampled=not is_exact,
    )


def _marginals(posterior: np.ndarray, axes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    shape = [len(axis) for axis in axes.values()]
    return {
        name: np.moveaxis(posterior.reshape(shape), i, 0).reshape(shape[i], -1).sum(axis=1)
        for i, name in enumerate(axes)
    }


def _moments(
    model: CodonModel, rows: np.ndarray, class_of_row: np.ndarray, omegas: np.ndarray
) -> np.ndarray:
    """From the probability that each pattern has the `omegas` of each row, those of the classes.

    Then, if the model has them, the probability of selection and two moments of omega.
    """
    features = list(np.equal.outer(np.arange(class_of_row[-1] + 1), class_of_row))
    omega = omegas[:, -1]
    if model.selected_classes:
        features.append(sum(features[k] for k in model.selected_classes) * (omega > 1))
    elif omegas.shape[1] == 1:
        features += [omega > 1, omega, omega**2]
    return np.array(features, dtype=float) @ rows


def _by_site(objective: Objective, moments: np.ndarray, n_classes: int) -> SitePosteriors:
    classes, rest = np.split(moments[:, objective.gene.patterns.of_site], [n_classes])
    if len(rest) < 3:
        return SitePosteriors(classes.T, rest[0] if len(rest) else None)
    selected, mean, square = rest
    return SitePosteriors(classes.T, selected, mean, np.sqrt(np.maximum(square - mean**2, 0)))
