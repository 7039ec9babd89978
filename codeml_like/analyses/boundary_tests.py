"""Tests between models of nucleotides or amino acids, whose null distribution follows from which
of the tested parameters lie on a boundary (Goldman & Whelan 2000).
"""

from collections.abc import Iterator, Sequence
from math import acos, pi

import numpy as np

from ..models.base import RATE_VARIATION, SUBSTITUTION_PATTERN
from ..models.chains import ChainModel
from ..models.nucleotide import GENERAL, WITH_FREQUENCIES, contains
from .chibar import chibar2_p_value
from .ratio_tests import likelihood_ratio
from .results import RatioTest
from .site_objective import SiteData, SiteObjective
from .site_results import SiteFit
from .site_search import start_from
lazy from ..models.amino_acid import SPECIAL_CASES
lazy from .standard_errors import site_scores

Contrast = tuple[ChainModel, ChainModel]
_STEP = 1e-5


def is_nested(null: ChainModel, alternative: ChainModel) -> bool:
    return (
        null != alternative
        and null.family not in GENERAL
        and _contains(alternative, null)
        and null.n_gamma in (0, alternative.n_gamma)
        and null.has_invariant <= alternative.has_invariant
        and alternative.fixed_kappa in (None, null.fixed_kappa)
        and alternative.fixed_shape in (None, null.fixed_shape)
        # A kappa means something else in F84.
        and (alternative.fixed_kappa is None or alternative.family != "F84" or null.family == "F84")
    )


def _contains(larger: ChainModel, smaller: ChainModel) -> bool:
    if not larger.amino_acids:
        return contains(larger.family, smaller.family)
    return smaller.family in (larger.family, *SPECIAL_CASES.get(larger.family, ()))


def boundary_tests(
    data: SiteData, fits: Sequence[SiteFit], contrasts: Sequence[Contrast] | None
) -> Iterator[RatioTest]:
    """For fits on one tree. Without `contrasts`, all nested pairs are tested."""
    for alternative in fits:
        for null in fits:
            contrast = (null.model, alternative.model)
            if is_nested(*contrast) if contrasts is None else contrast in contrasts:
                yield _test(data, null, alternative)


def _test(data: SiteData, null: SiteFit, alternative: SiteFit) -> RatioTest:
    df = alternative.n_parameters + alternative.n_counted - null.n_parameters - null.n_counted
    added = [name for name in alternative.estimated if name not in null.values]
    of_rates = [name for name in added if name.startswith(("shape", "p_invariant"))]
    # F84 adds to the rate of transitions, and cannot take from it.
    bounded = of_rates + [n for n in added if alternative.model.family == "F84" and "kappa" in n]
    # Counted frequencies are not at a maximum, so only convention gives them degrees of freedom.
    is_asymptotic = null.n_counted == alternative.n_counted or not (
        null.model.amino_acids
        or {null.model.family, alternative.model.family} & set(WITH_FREQUENCIES)
    )
    if null.model.amino_acids and null.model.family != alternative.model.family:
        # Of so many rates, some are 0 in the null or have next to no changes to go by.
        is_asymptotic &= not alternative.model.family.startswith("REVaa")
    weights, name = {df: 1.0}, f"chi2({df})"
    if len(bounded) == 2:
        both = _share_off_both_bounds(data, null, alternative, bounded)
        weights = {df - 2: 0.5 - both, df - 1: 0.5, df: both}
        name = f"chibar2({df}; {0.5 - both:.3f}, 0.5, {both:.3f})"
    elif bounded:
        # With more on a boundary, this is the most cautious mixture that they could have.
        weights, name = {df - 1: 0.5, df: 0.5}, f"chibar2({df})"
        is_asymptotic &= len(bounded) == 1
    statistic = likelihood_ratio(null, alternative)
    processes = (SUBSTITUTION_PATTERN,) * (df > len(of_rates)) + (RATE_VARIATION,) * bool(of_rates)
    return RatioTest(
        (null.model, alternative.model),
        null,
        alternative,
        statistic,
        df,
        name,
        is_asymptotic,
        chibar2_p_value(statistic, weights=weights) if df else 1.0,
        None,
        processes,
    )


def _share_off_both_bounds(
    data: SiteData, null: SiteFit, alternative: SiteFit, bounded: Sequence[str]
) -> float:
    """How often two boundary parameters are both estimated inside (Self & Liang 1987, case 7).

    That depends on the correlation of their scores at the null, given those of the others.
    """
    objective = SiteObjective(data, null.setting.tree, alternative.model)
    values = start_from(objective, null)

    def by_pattern(moved: dict) -> np.ndarray:
        return objective.evaluate(moved).by_pattern

    inward = [{name: 1 / _STEP if name.startswith("shape") else _STEP} for name in bounded]
    tested = np.array([by_pattern(values | step) for step in inward]) - by_pattern(values)
    others = site_scores(objective, values, bounded)
    tested, others = (scores.T * np.sqrt(data.counts)[:, None] for scores in (tested, others))
    others /= np.linalg.norm(others, axis=0) + 1e-300
    first, second = (tested - others @ np.linalg.lstsq(others, tested, rcond=1e-7)[0]).T
    sizes = np.linalg.norm(first) * np.linalg.norm(second)
    # If the data say nothing, the most cautious mixture stands.
    return acos(np.clip(first @ second / sizes, -1, 1)) / (2 * pi) if sizes > 1e-20 else 0.5
