"""The synonymous and nonsynonymous rates of sites (Kosakovsky Pond & Muse 2005)."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..models.base import SYNONYMOUS_VARIATION, CodonModel
from .gene import Mixture
from .results import Fit, RateVariation, RatioTest, SiteRates, SiteSupport


def site_rates(
    posteriors: np.ndarray, weights: np.ndarray, speeds: np.ndarray, omegas: np.ndarray
) -> SiteRates:
    """From the probability of each class at each site, (n_sites, n_classes)."""
    speeds = speeds / (weights @ speeds)
    is_selected, factors = omegas > 1, None
    prior, prior_against = weights @ is_selected, weights @ ~is_selected
    if prior > 0 and prior_against > 0:
        # Summing the other classes keeps the odds of a nearly certain site.
        odds = posteriors @ is_selected / np.maximum(posteriors @ ~is_selected, 1e-150)
        factors = odds * prior_against / max(prior, 1e-150)
    return SiteRates(posteriors @ speeds, posteriors @ (speeds * omegas), factors)


def rate_variation(model: CodonModel, mixture: Mixture) -> RateVariation | None:
    """For a model in which a site keeps one relative rate of each kind over the whole tree."""
    differs_by_branch = model.layout.shape[1] > 1 and not model.has_branch_omegas
    if not model.has_site_classes or model.is_blended or model.has_switching or differs_by_branch:
        return None
    speeds = mixture.class_speeds(model)

    def coefficient(rates: np.ndarray) -> float:
        mean = mixture.weights @ rates
        return float(np.sqrt(mixture.weights @ (rates - mean) ** 2) / mean) if mean > 0 else 0.0

    omegas = mixture.omegas[model.layout].mean(axis=1)
    return RateVariation(coefficient(speeds) * model.has_speeds, coefficient(speeds * omegas))


def changed_support(tests: Sequence[RatioTest]) -> Iterator[SiteSupport]:
    for test in tests:
        null, alternative = test.null, test.alternative
        assert isinstance(null, Fit) and isinstance(alternative, Fit)
        is_first = test.processes == (SYNONYMOUS_VARIATION,) and not null.model.has_speeds
        if is_first and null.neb and alternative.neb:
            before, after = null.neb.is_supported, alternative.neb.is_supported
            yield SiteSupport(
                test, np.flatnonzero(before & ~after), np.flatnonzero(after & ~before)
            )
