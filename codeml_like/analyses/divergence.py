"""The kinds of change that a fitted rate matrix makes: dN and dS, and multiple hits."""

import numpy as np

from ..models.codon_matrix import CodonMatrix, Rates
from .results import Divergence, HitShares


def divergence(rates: Rates, omegas: np.ndarray, lengths: np.ndarray, n_sites: int) -> Divergence:
    # Sites are counted as the flow there would be without selection.
    neutral_flux = rates.flux(1.0)
    synonymous_sites = 3 * n_sites * rates.synonymous_flux / neutral_flux
    ds = lengths * neutral_flux / rates.flux(omegas) / 3
    return Divergence(
        lengths, 3 * n_sites - synonymous_sites, synonymous_sites, omegas, omegas * ds, ds
    )


def hit_shares(matrix: CodonMatrix, rates: Rates, omega: float) -> HitShares:
    """`omega` is the mean over sites and synonymous time."""
    mutations = rates.synonymous + rates.nonsynonymous
    flow = matrix.frequencies[matrix.space.sources] * rates.at(np.array([omega]))[0]
    sums = (np.bincount(matrix.n_hits - 1, weights, 3) for weights in (mutations, flow))
    return HitShares(*(100 * by_hits / (by_hits.sum() or 1) for by_hits in sums))
