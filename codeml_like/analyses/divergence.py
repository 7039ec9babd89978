"""dN and dS from a fitted rate matrix (Goldman & Yang 1994)."""

import numpy as np

from ..models.codon_matrix import Rates
from .results import Divergence


def divergence(rates: Rates, omegas: np.ndarray, lengths: np.ndarray, n_sites: int) -> Divergence:
    # Sites are counted as the flow there would be without selection.
    neutral_flux = rates.flux(1.0)
    synonymous_sites = 3 * n_sites * rates.synonymous_flux / neutral_flux
    ds = lengths * neutral_flux / rates.flux(omegas) / 3
    return Divergence(
        lengths, 3 * n_sites - synonymous_sites, synonymous_sites, omegas, omegas * ds, ds
    )
