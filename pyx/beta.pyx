"""The beta distribution. Importing SciPy's takes longer than most whole runs."""

from libc.math cimport exp, fabs, lgamma, log, log1p

import numpy as np


cdef double continued_fraction(double p, double q, double x) noexcept nogil:
    """The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method."""
    cdef double c = 1, d = 1 / (1 - (p + q) * x / (p + 1)), value = d, term
    cdef int k, m
    for k in range(2, 1000):
        m = k // 2
        term = -(p + m) * (p + q + m) if k % 2 else m * (q - m)
        term *= x / ((p + k - 1) * (p + k))
        d = 1 / (1 + term * d)
        c = 1 + term / c
        value *= c * d
        if k % 2 and fabs(c * d - 1) < 4e-16:
            break
    return value


cdef double log_logistic(double y) noexcept nogil:
    return -log1p(exp(-y)) if y > 0 else y - log1p(exp(y))


cdef double log_cdf(double p, double q, double logit, double *slope) noexcept nogil:
    """log I_x(p, q) and its slope in the logit of x, which keeps x = 1e-400 apart from 0."""
    cdef double log_x = log_logistic(logit), log_rest = log_logistic(-logit), value
    cdef double log_density = p * log_x + q * log_rest + lgamma(p + q) - lgamma(p) - lgamma(q)
    if exp(log_x) < (p + 1) / (p + q + 2):
        value = log_density + log(continued_fraction(p, q, exp(log_x)) / p)
    else:
        value = log1p(-exp(log_density) * continued_fraction(q, p, exp(log_rest)) / q)
    slope[0] = exp(log_density - value)
    return value


cdef double logit_quantile(double p, double q, double probability) noexcept nogil:
    # The log of the CDF is concave in the logit, so Newton's method converges from anywhere.
    cdef double logit = log(p / q), step, slope
    cdef int _
    for _ in range(200):
        step = log(probability) - log_cdf(p, q, logit, &slope)
        step /= slope
        logit += step
        if fabs(step) < 1e-9 * (1 + fabs(logit)):
            break
    return logit


def cdf(const double[::1] p, const double[::1] q, const double[::1] x):
    """I_x(p, q) for x strictly between 0 and 1, element by element."""
    cdef double slope
    return np.array([
        exp(log_cdf(p[i], q[i], log(x[i] / (1 - x[i])), &slope)) for i in range(x.shape[0])
    ])


def medians(double p, double q, Py_ssize_t n_classes):
    """Rows of: the medians of equally likely classes, their slopes in p, and those in q."""
    result = np.empty((3, n_classes))
    cdef double[:, ::1] out = result
    cdef double logit, slope, spread, unused, up = 1 + 1e-5, down = 1 - 1e-5
    cdef Py_ssize_t k
    for k in range(n_classes):
        logit = logit_quantile(p, q, (k + 0.5) / n_classes)
        log_cdf(p, q, logit, &slope)
        out[0, k] = exp(log_logistic(logit))
        # The implicit function theorem. The CDF's slope in a shape has no closed form;
        # these central differences give it to about ten digits.
        spread = exp(log_logistic(logit) + log_logistic(-logit)) / slope / (up - down)
        out[1, k] = log_cdf(p * down, q, logit, &unused) - log_cdf(p * up, q, logit, &unused)
        out[2, k] = log_cdf(p, q * down, logit, &unused) - log_cdf(p, q * up, logit, &unused)
        out[1, k] *= spread / p
        out[2, k] *= spread / q
    return result
