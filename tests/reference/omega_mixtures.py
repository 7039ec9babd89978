"""The continuous distributions of omega of Yang et al. (2000), from SciPy's."""

import numpy as np
from scipy import special


def mixture_cdf(name, v, x):
    def beta():
        return special.betainc(v["p"], v["q"], np.minimum(x, 1))

    def gamma(shape, rate, shift=0):
        return special.gammainc(v[shape], v[rate] * np.maximum(x - shift, 0))

    def normal(mean, sigma, cut=0):
        above = special.ndtr((mean - x) / v[sigma]) / special.ndtr((mean - cut) / v[sigma])
        return np.maximum(1 - above, 0)

    match name:
        case "M5":
            return gamma("a", "b")
        case "M6":
            parts = gamma("a0", "b0"), gamma("a1", "a1")
        case "M9" | "M10":
            parts = beta(), gamma("a", "b", shift=name == "M10")
        case "M11":
            parts = beta(), normal(v["mu"], "sigma", cut=1)
        case "M12":
            parts = normal(1, "sigma1"), normal(v["mu2"], "sigma2")
        case "M13":
            parts = normal(0, "sigma0"), normal(1, "sigma1"), normal(v["mu2"], "sigma2")
    weights = v["proportions"]
    return weights @ np.array(parts) + 1e-9 * (1 - weights @ weights) * np.log(x)


def mixture_medians(name, values):
    """Of ten classes, by bisection within codeml's range."""
    low, high = np.full(10, 1e-7), np.full(10, 99.0)
    for _ in range(60):
        middle = np.sqrt(low * high)
        is_low = mixture_cdf(name, values, middle) < np.arange(0.05, 1, 0.1)
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    return low
