"""Likelihood ratio tests between nested fits, and the share of deviance that each explains."""

from collections.abc import Callable, Iterator, Sequence
from math import erfc, exp, lgamma, log, sqrt

import numpy as np

from ..data.alignment import CodonAlignment
from ..engine.parameters import Values
from ..engine.patterns import distinct_columns
from ..models.base import CodonModel, Null
from ..models.catalogue import ModelChoice
from .results import Fit, RatioTest

_NO_DIFFERENCE = 1e-6


def chi2_survival(x: float, df: int) -> float:
    """P(chi2 > x) in closed form. Importing SciPy's takes longer than most whole runs."""
    if x <= 0:
        return 1.0
    half = x / 2
    powers = (df / 2 - k for k in range(1, df // 2 + 1))
    total = sum(exp(power * log(half) - half - lgamma(power + 1)) for power in powers)
    return min(1.0, total + (erfc(sqrt(half)) if df % 2 else 0.0))


def chibar2_survival(x: float, df: int) -> float:
    """For an equal mixture of chi2(df - 1) and chi2(df) (Goldman & Whelan 2000)."""
    return (chi2_survival(x, df - 1) + chi2_survival(x, df)) / 2


def special_cases(model: CodonModel) -> Iterator[Null]:
    """The model's nulls, then theirs and so on, each once."""
    queue, seen = list(model.nulls()), {model.identity}
    for null in queue:
        if null.model.identity not in seen:
            seen.add(null.model.identity)
            yield null
            queue += [
                Null(
                    deeper.model,
                    _composed(null.embed, deeper.embed),
                    null.processes + deeper.processes,
                    is_standard=False,
                )
                for deeper in null.model.nulls()
            ]


def nesting(null: CodonModel, alternative: CodonModel) -> Null | None:
    """How `null` is a special case of `alternative`, if it is one."""
    cases = special_cases(alternative)
    return next((case for case in cases if case.model.identity == null.identity), None)


def _composed(outer: Callable, inner: Callable) -> Callable[[Values], Values]:
    return lambda values: outer(inner(values))


def ratio_test(
    contrast: tuple[ModelChoice, ModelChoice],
    null: Fit,
    alternative: Fit,
    how: Null,
    baseline_deviance: float,
) -> RatioTest:
    """`baseline_deviance` is twice the distance of M0's lnL from the saturated model's."""
    statistic = max(0.0, 2 * (alternative.log_likelihood - null.log_likelihood))
    df = max(0, _n_informed(alternative) - _n_informed(null))
    x = statistic if df and statistic > _NO_DIFFERENCE else 0.0
    use_mixture = how.on_boundary and not how.decide_on_chi2
    return RatioTest(
        contrast,
        null,
        alternative,
        statistic,
        df,
        f"{'chibar2' if use_mixture else 'chi2'}({df})",
        how.is_asymptotic and not how.decide_on_chi2,
        (chibar2_survival if use_mixture else chi2_survival)(x, df),
        100 * statistic / baseline_deviance if baseline_deviance > 1e-6 else None,
        tuple(dict.fromkeys(how.processes)),
        chibar2_survival(x, df) if how.decide_on_chi2 else None,
    )


def _n_informed(fit: Fit) -> int:
    return fit.n_parameters - len(fit.idle)


def holm_adjusted(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) correction, which holds however the tests depend on each other."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * range(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def saturated_log_likelihood(alignment: CodonAlignment) -> float:
    """lnL when every column pattern has its own probability (Jones et al. 2018, eq. 4).

    Columns are grouped by where and how they are incomplete, and each group is a sample of its
    own. No model's lnL can exceed the result.
    """
    # Spellings that mean the same, such as --- and NNN, are one observation.
    meaning = distinct_columns(alignment.compatible.T)[1].astype(np.uint16)
    is_ambiguous = alignment.compatible.sum(axis=1) > 1
    gap_kind = np.where(is_ambiguous, meaning + 1, 0).astype(np.uint16)
    patterns, groups = (
        np.bincount(distinct_columns(kind[alignment.codons])[1]) for kind in (meaning, gap_kind)
    )
    return float(patterns @ np.log(patterns) - groups @ np.log(groups))
