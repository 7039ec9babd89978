"""The kinds of change that a fitted rate matrix makes: dN and dS, and multiple hits."""

import numpy as np

from ..engine.autodiff import Traced
from ..engine.parameters import LENGTHS, Values
from ..models.codon_matrix import CodonMatrix, Rates
from .gene import Objective
from .results import Divergence, HitShares, PairDistances


def divergence(rates: Rates, omegas: np.ndarray, lengths: np.ndarray, n_sites: int) -> Divergence:
    # Sites are counted as the flow there would be without selection.
    neutral_flux = rates.flux(1.0)
    synonymous_sites = 3 * n_sites * rates.synonymous_flux / neutral_flux
    ds = lengths * neutral_flux / rates.flux(omegas) / 3
    return Divergence(
        lengths, 3 * n_sites - synonymous_sites, synonymous_sites, omegas, omegas * ds, ds
    )


def divergence_errors(
    objective: Objective, values: Values, found: Divergence, covariance: np.ndarray
) -> np.ndarray:
    """(2, n_branches), of dN and dS, by the delta method. The lengths must be free.

    As in codeml, the errors of a branch's length and omega are carried, and not those of kappa
    and the frequencies.
    """
    space, rates = objective.space, objective.mixture(values).rates
    first = space.places[objective.model.parameters[0].name].start
    own = np.flatnonzero(space.counted >= first)
    errors = np.empty((2, len(found.lengths)))
    for kind in np.unique(objective.branch_types).tolist():
        flat = Traced(space.flatten(values), [])
        omega = objective.mixture(space.values(flat)).mean_omegas[kind]
        omega.backward()
        slopes = flat.adjoint[space.counted[own]]
        used, slopes = own[np.abs(slopes) > 1e-12], slopes[np.abs(slopes) > 1e-12]
        branches = np.flatnonzero(objective.branch_types == kind)
        # Both distances are proportional to t / flux(omega), and dN to omega besides.
        per_length = rates.flux(1.0) / rates.flux(omega.value) / 3
        decline = rates.nonsynonymous_flux / rates.flux(omega.value)
        by_length = per_length * np.array([[omega.value], [1]])
        by_omega = found.ds[branches] * np.array([[1 - omega.value * decline], [-decline]])
        variances = (
            by_length**2 * covariance[branches, branches]
            + 2 * by_length * by_omega * (slopes @ covariance[np.ix_(used, branches)])
            + by_omega**2 * (slopes @ covariance[np.ix_(used, used)] @ slopes)
        )
        errors[:, branches] = np.sqrt(np.maximum(variances, 0))
    return errors


def pair_distances(objective: Objective, values: Values, found: Divergence) -> PairDistances:
    """Over all branches."""
    matrix, mixture = objective.gene.matrix, objective.mixture(values)
    (_, sources, targets), code, rates = matrix.space, matrix.code, matrix.rates(values)
    time = (values[LENGTHS] / mixture.flux[objective.branch_types]).sum()
    frequencies, is_single = rates.frequencies, matrix.n_hits == 1
    is_silent = is_single & (code.amino_acids[sources] == code.amino_acids[targets])
    is_third = code.bases[sources, 2] != code.bases[targets, 2]
    is_fourfold = np.bincount(sources, is_silent & is_third) == 3
    changes = time * frequencies[sources] * (rates.synonymous + rates.nonsynonymous) * is_third

    n, s, dn, ds = *found[1:3], found.dn.sum(), found.ds.sum()
    silent = (n + s) * (frequencies[sources] @ is_silent) / (frequencies[sources] @ is_single)
    return PairDistances(
        dn,
        ds,
        n * dn / (n + s - silent),
        s * ds / (silent or np.inf),
        changes.sum(),
        changes @ (is_fourfold[sources] & is_single) / (frequencies @ is_fourfold or np.inf),
    )


def hit_shares(matrix: CodonMatrix, rates: Rates, omega: float) -> HitShares:
    """`omega` is the mean over sites and synonymous time."""
    mutations = rates.synonymous + rates.nonsynonymous
    flow = rates.frequencies[matrix.space.sources] * rates.at(np.array([omega]))[0]
    sums = (np.bincount(matrix.n_hits - 1, weights, 3) for weights in (mutations, flow))
    return HitShares(*(100 * by_hits / (by_hits.sum() or 1) for by_hits in sums))
