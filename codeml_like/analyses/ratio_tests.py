"""Likelihood ratio tests between nested fits, and the share of deviance that each explains."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..engine.parameters import Values
from ..engine.patterns import distinct_columns
from ..models.base import CodonModel, Null
from ..models.catalogue import ModelChoice
from .chibar import chibar2_p_value
from .results import AnyFit, Fit, RatioTest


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


def likelihood_ratio(null: AnyFit, alternative: AnyFit) -> float:
    return max(0.0, 2 * (alternative.log_likelihood - null.log_likelihood))


def ratio_test(
    contrast: tuple[ModelChoice, ModelChoice],
    null: Fit,
    alternative: Fit,
    how: Null,
    baseline_deviance: float,
) -> RatioTest:
    """`baseline_deviance` is twice the distance of M0's lnL from the saturated model's."""
    statistic = likelihood_ratio(null, alternative)
    df = max(0, _n_informed(alternative) - _n_informed(null))
    plain, mixed = (
        chibar2_p_value(statistic, weights=weights) if df else 1.0
        for weights in ({df: 1.0}, {df - 1: 0.5, df: 0.5})
    )
    use_mixture = how.on_boundary and not how.decide_on_chi2
    return RatioTest(
        contrast,
        null,
        alternative,
        statistic,
        df,
        f"{'chibar2' if use_mixture else 'chi2'}({df})",
        how.is_asymptotic and not how.decide_on_chi2,
        mixed if use_mixture else plain,
        100 * statistic / baseline_deviance if baseline_deviance > 1e-6 else None,
        tuple(dict.fromkeys(how.processes)),
        mixed if how.decide_on_chi2 else None,
    )


def _n_informed(fit: Fit) -> int:
    return fit.n_parameters - len(fit.idle)


def holm_adjusted(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) correction, which holds however the tests depend on each other."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * range(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """q-values: the lowest false discovery rate at which each test counts as significant."""
    order, count = np.argsort(p_values)[::-1], len(p_values)
    q_values = np.empty(count)
    q_values[order] = np.minimum.accumulate(p_values[order] * count / np.arange(count, 0, -1))
    return q_values


def saturated_log_likelihood(
    codes: np.ndarray, compatible: np.ndarray, partitions: np.ndarray | None = None
) -> float:
    """lnL when every column pattern has its own probability (Jones et al. 2018, eq. 4).

    Columns are grouped by where and how they are incomplete, and each group is a sample of its
    own. No model's lnL can exceed the result.
    """
    if partitions is not None and partitions.any():
        parts = (codes[:, partitions == number] for number in range(partitions.max() + 1))
        return sum(saturated_log_likelihood(part, compatible) for part in parts)
    is_ambiguous = compatible.sum(axis=1) > 1
    if is_ambiguous.any():
        # Spellings that mean the same, such as --- and NNN, are one observation.
        meaning = distinct_columns(compatible.T)[1].astype(np.uint16)
        gap_kind = np.where(is_ambiguous, meaning + 1, 0).astype(np.uint16)
        groups = np.bincount(distinct_columns(gap_kind[codes])[1])
    else:
        meaning = compatible[:, ::-1].argmax(axis=1).astype(np.uint16)
        groups = np.array([codes.shape[1]])
    patterns = np.bincount(distinct_columns(meaning[codes])[1])
    return float(patterns @ np.log(patterns) - groups @ np.log(groups))
