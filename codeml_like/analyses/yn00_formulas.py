"""From counts of sites and differences to distances. The last axis runs over pairs."""

from typing import NamedTuple

import numpy as np

from .distances import MAX_KAPPA

BEYOND_MEASURE = 99.0  # yn00's distance when there are more differences than sites
_TINY = 1e-12  # rounding must not let a saturated pair pass for a very distant one


class Corrected(NamedTuple):
    distance: np.ndarray
    error: np.ndarray
    kappa: np.ndarray  # as in HKY; NaN without an estimate
    is_saturated: np.ndarray  # the distance is then a convention, and no estimate


class LiEstimates(NamedTuple):
    """Li, Wu & Luo (1985) and its two refinements. NaN where a formula has no value."""

    sites: np.ndarray  # (3, n_pairs): 0-, 2- and 4-fold
    transitions: np.ndarray
    transversions: np.ndarray
    a: np.ndarray  # the distances by transitions
    b: np.ndarray  # by transversions
    lwl85: np.ndarray  # (5, n_pairs): dS, dN, omega, S, N
    lwl85m: np.ndarray  # and rho
    lpb93: np.ndarray  # dS, dN, omega


def _log(share: np.ndarray) -> np.ndarray:
    """Minus the logarithm."""
    return 0.0 - np.log(np.where(share > _TINY, share, np.nan))


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(np.abs(bottom) > _TINY, bottom, np.nan) + 0.0


def corrected(bases: np.ndarray, transitions: np.ndarray, transversions: np.ndarray) -> Corrected:
    """F84, or else K80, or else JC69. `bases` is (4, ...): the number of sites with each."""
    n = bases.sum(axis=0)
    p, q = ratio(transitions, n), ratio(transversions, n)
    t, c, a, g = ratio(bases, n)
    products = ratio(t * c, t + c) + ratio(a * g, a + g), t * c + a * g, (t + c) * (a + g)
    with np.errstate(all="ignore"):
        result = _f84(n, p, q, *products)
        # K80 is F84 with equal frequencies.
        result = np.where(np.isfinite(result[0]), result, _f84(n, p, q, 1 / 4, 1 / 8, 1 / 4))
        is_simple = ~np.isfinite(result[0]) | (q < 1e-10)
        is_capped = p + q > 0.75 - _TINY
        share = np.where(is_capped, 0.75 * np.fmax(n - 1, 0) / n, p + q)
        jc69 = 0.75 * _log(1 - share / 0.75), 3 * np.sqrt(share * (1 - share) / n) / (3 - 4 * share)
    result = np.where(is_simple, [*np.nan_to_num(jc69), np.nan * n], result)
    is_beyond = transitions + transversions > n + 1e-9
    result[:, is_beyond] = np.array([[BEYOND_MEASURE], [BEYOND_MEASURE], [1]])
    distance, error, kappa = result
    return Corrected(distance, error, kappa, is_beyond | (is_simple & is_capped))


def _f84(
    n: np.ndarray,
    p: np.ndarray,
    q: np.ndarray,
    a: np.ndarray | float,
    b: np.ndarray | float,
    c: np.ndarray | float,
) -> np.ndarray:
    """The distance, its standard error and kappa. Unlike baseml's, kappa has no lower bound."""
    rest = 1 - p / (2 * a) - (a - b) * q / (2 * a * c)
    x, y = _log(rest) / 2, _log(1 - q / (2 * c)) / 2
    by_p, by_q = 1 / rest, (a - b) / (c * rest) - (a - b - c) / (c - q / 2)
    variance = (by_p**2 * p + by_q**2 * q - (by_p * p + by_q * q) ** 2) / n
    kappa = np.minimum(1 + a / b * (x / y - 1), MAX_KAPPA)
    return np.array([4 * (a * x - (a - b - c) * y), np.sqrt(np.abs(variance)), kappa])


def li_estimates(
    sites: np.ndarray, transitions: np.ndarray, transversions: np.ndarray
) -> LiEstimates:
    # A class without sites has no differences, and adds nothing to the sums below.
    p, q = (count / np.maximum(sites, _TINY) for count in (transitions, transversions))
    b = _log(1 - 2 * q) / 2
    a = (_log(1 - 2 * p - q) - b) / 2
    (l0, l2, l4), (a0, a2, a4), (b0, b2, b4) = sites, a, b
    silent, replacing = l2 * a2 + l4 * (a4 + b4), l2 * b2 + l0 * (a0 + b0)

    def with_share(rho: np.ndarray | float) -> list[np.ndarray]:
        s, n = rho * l2 + l4, (1 - rho) * l2 + l0
        ds, dn = ratio(silent, s), ratio(replacing, n)
        return [ds, dn, ratio(dn, ds), s, n]

    rho = ratio(a4, a4 + b4)
    ds = ratio(l2 * a2 + l4 * a4, l2 + l4) + np.where(l4 > 0, b4, np.nan)
    dn = a0 + ratio(l0 * b0 + l2 * b2, l0 + l2)
    methods = with_share(1 / 3), [*with_share(rho), rho], [ds, dn, ratio(dn, ds)]
    return LiEstimates(sites, transitions, transversions, a, b, *map(np.array, methods))
