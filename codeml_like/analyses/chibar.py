"""Chi-squared distributions and their mixtures (Goldman & Whelan 2000)."""

from collections.abc import Mapping, Sequence
from math import erfc, exp, inf, isfinite, lgamma, log, sqrt

NO_DIFFERENCE = 1e-6  # a statistic this small is 0
MAX_DF = 100_000

# The weight of each number of degrees of freedom: by that number, or in order from 0.
Weights = Mapping[int, float] | Sequence[float]


def chi2_survival(x: float, df: int) -> float:
    """P(chi2 > x) in closed form. Importing SciPy's takes longer than most whole runs."""
    if x <= 0:
        return 1.0
    half = x / 2
    powers = (df / 2 - k for k in range(1, df // 2 + 1))
    total = sum(exp(power * log(half) - half - lgamma(power + 1)) for power in powers)
    return min(1.0, total + (erfc(sqrt(half)) if df % 2 else 0.0))


def chibar2_p_value(
    statistic: float, df: int | None = None, *, weights: Weights | None = None
) -> float:
    """The p-value of twice a difference in lnL.

    With `df`, the null fixes that many parameters, one of them on its boundary, and the
    distribution is an equal mixture of chi2(df - 1) and chi2(df). `weights` give any other mixture.
    """
    mixture = mixture_weights(df, weights)
    if statistic != statistic:
        raise ValueError("the statistic is not a number")
    if statistic <= NO_DIFFERENCE or statistic == inf:
        return float(statistic != inf)
    return min(1.0, sum(weight * chi2_survival(statistic, k) for k, weight in mixture.items()))


def chibar2_point(level: float, df: int | None = None, *, weights: Weights | None = None) -> float:
    """The least statistic whose p-value is at most `level`, for the same distributions."""
    mixture = mixture_weights(df, weights)
    if not 0 < level < 1:
        raise ValueError(f"the level must lie between 0 and 1, as 0.05 does, and {level} does not")

    def is_below(x: float) -> bool:
        return sum(weight * chi2_survival(x, k) for k, weight in mixture.items()) > level

    if 1 - mixture.get(0, 0) <= level:
        return 0.0
    low, high = 0.0, 1.0
    while is_below(high):
        low, high = high, 2 * high
    while high - low > 1e-13 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if is_below(middle) else (low, middle)
    return high


def mixture_weights(df: int | None, weights: Weights | None) -> dict[int, float]:
    if (df is None) == (weights is None):
        raise ValueError("give either the degrees of freedom or the weights")
    if weights is None:
        if df is None or df < 1:
            raise ValueError(f"the degrees of freedom must be at least 1, not {df}")
        weights = {df - 1: 0.5, df: 0.5}
    pairs = list(weights.items() if isinstance(weights, Mapping) else enumerate(weights))
    if not all(0 <= k <= MAX_DF and k == int(k) for k, _ in pairs):
        raise ValueError(f"degrees of freedom must be whole numbers from 0 to {MAX_DF:,}")
    total = sum(weight for _, weight in pairs)
    # Printed weights are rounded.
    if not isfinite(total) or abs(total - 1) > 0.011 or min(weight for _, weight in pairs) < 0:
        raise ValueError("the weights must add up to 1, and none may be negative")
    return {int(k): weight / total for k, weight in pairs if weight}
