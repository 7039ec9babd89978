"""From the optimum of a codon model to all that is reported of it."""

import numpy as np

from ..data.alignment import CodonAlignment
from ..engine.parameters import LENGTHS, Space
from . import support
from .ascents import Optimum
from .composition import CATEGORIES, site_categories
from .divergence import divergence, divergence_errors, hit_shares, pair_distances
from .gene import Objective
from .job import Job
from .posteriors import grid_posteriors, naive_posteriors
from .results import Fit, Setting
from .synonymous_rates import rate_variation
from .vectors import timed_vector
lazy from .ancestors import codon_ancestors
lazy from .matrix_fit import matrix_fit
lazy from .standard_errors import codon_errors


def describe_fit(
    objective: Objective, alignment: CodonAlignment, setting: Setting, optimum: Optimum
) -> Fit:
    summit = optimum.summit
    model, space, timing = objective.model, objective.space, objective.gene.timing
    values = objective.unanchored(summit.values, None)
    matrix = objective.gene.matrix
    values = matrix.fitted.tidy(values) if matrix.fitted else values
    mixture = objective.mixture(values)
    per_branch = shares = in_pair = of_matrix = None
    if matrix.fitted or objective.by_replacement:
        of_matrix = matrix_fit(objective, values)
    if model.n_classes == 1 or model.layout.shape[1] == 1 or model.has_branch_omegas:
        omegas = mixture.mean_omegas[objective.branch_types]
        per_branch = divergence(mixture.rates, omegas, values[LENGTHS], alignment.n_sites)
        if objective.gene.tree.n_tips == 2 and not model.has_site_classes:
            in_pair = pair_distances(objective, values, per_branch)
    if model.has_multiple_hits:
        times = values[LENGTHS] / mixture.flux[objective.branch_types] + 1e-300
        omega = np.average(mixture.mean_omegas[objective.branch_types], weights=times)
        shares = hit_shares(matrix, mixture.rates, omega)
    by_site = summit.by_pattern[objective.gene.patterns.of_site]
    return Fit(
        model=model,
        setting=setting,
        log_likelihood=summit.log_likelihood,
        by_site=by_site,
        values=values,
        estimated=space.estimated,
        vector=timed_vector(space, timing, values),
        n_lengths=Space(timing.parameters).n_free,
        converged=summit.converged,
        n_starts=optimum.n_starts,
        n_agreeing=optimum.n_agreeing,
        at_bounds=tuple(support.at_bounds(space, objective.gene.tree, values)),
        idle=tuple(support.idle_omegas(objective, alignment, values)),
        weights=mixture.weights,
        omegas=mixture.omegas[model.layout],
        speeds=mixture.class_speeds(model) if model.has_speeds else None,
        rate_variation=rate_variation(model, mixture),
        divergence=per_branch,
        hit_shares=shares,
        ages=timing.ages(values),
        by_category=np.bincount(site_categories(alignment), by_site, len(CATEGORIES)),
        matrix=of_matrix,
        pair_distances=in_pair,
    )


def with_details(job: Job, objective: Objective, alignment: CodonAlignment, fit: Fit) -> Fit:
    """Site posteriors, and the errors and ancestors that the job asks for."""
    fit = _with_posteriors(objective, fit)
    if job.standard_errors:
        covariance, expansion = codon_errors(objective, fit.values)
        fit = fit._replace(covariance=covariance)
        if job.standard_errors > 1 and expansion:
            fit = fit._replace(expansion=expansion)
            if fit.divergence and not fit.model.has_site_classes:
                errors = divergence_errors(objective, fit.values, fit.divergence, covariance)
                fit = fit._replace(divergence_errors=errors)
    if job.ancestors:
        found = codon_ancestors(objective, fit.values, alignment, job.ancestors > 1)
        fit = fit._replace(ancestors=found)
    objective.release()
    return fit


def _with_posteriors(objective: Objective, fit: Fit) -> Fit:
    model, values, grid = fit.model, fit.values, fit.model.grid()
    beb = grid_posteriors(objective, values, grid) if grid else None
    neb = (
        naive_posteriors(objective, values)
        if model.has_site_classes and not model.is_blended
        else None
    )
    return fit._replace(neb=neb, beb=beb)
