"""The beta and gamma distributions. Importing SciPy's takes longer than most whole runs."""

from libc.math cimport M_PI, erfc, exp, fabs, lgamma, log, log1p, sqrt

import numpy as np

include "cdfs.pxi"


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


def beta_cdf(const double[::1] p, const double[::1] q, const double[::1] x):
    """I_x(p, q) for x strictly between 0 and 1, element by element."""
    cdef double slope
    return np.array([
        exp(log_cdf(p[i], q[i], log(x[i] / (1 - x[i])), &slope)) for i in range(x.shape[0])
    ])


def beta_medians(double p, double q, Py_ssize_t n_classes):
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


cdef double log_gamma_quantile(double shape, double probability) noexcept nogil:
    # The log of the CDF is concave in log x, so Newton's method converges from anywhere.
    cdef double log_x = log(shape), step, slope
    cdef int _
    for _ in range(200):
        step = log(probability) - log_gamma_cdf(shape, log_x, &slope)
        step /= slope
        log_x += step
        if fabs(step) < 1e-9 * (1 + fabs(log_x)):
            break
    return log_x


cdef double share_of_mean(double shape, double probability) noexcept nogil:
    """How much of the mean lies below a quantile."""
    cdef double unused
    return exp(log_gamma_cdf(shape + 1, log_gamma_quantile(shape, probability), &unused))


cdef double normal_quantile(double probability) noexcept nogil:
    cdef double z = 0, step = 1
    while fabs(step) > 1e-9:
        step = (probability - erfc(-z / sqrt(2)) / 2) * sqrt(2 * M_PI) * exp(z * z / 2)
        z += step
    return z


cdef double shortfall_of_mean(double shape, double probability, double *slope) noexcept nogil:
    """`probability` less `share_of_mean`: the Cornish-Fisher expansion, integrated."""
    cdef double z = normal_quantile(probability), s = 1 / sqrt(shape)
    cdef double density = exp(-z * z / 2) / sqrt(2 * M_PI)
    cdef double second = z / 3, third = (z * z - 5) / 36, fourth = -z * (3 * z * z + 16) / 810
    slope[0] = -density * s * (1 + s * (2 * second + s * (3 * third + s * 4 * fourth))) / 2 / shape
    return density * s * (1 + s * (second + s * (third + s * fourth)))


def gamma_means(double shape, Py_ssize_t n_classes):
    """Rows of: the means of equally likely classes when the whole has mean 1, and their slopes."""
    result = np.empty((2, n_classes))
    cdef double[:, ::1] out = result
    cdef double probability, share, slope, last_share = 0, last_slope = 0, step = 1e-4 * shape
    cdef bint is_expanded = shape > NEARLY_NORMAL
    cdef Py_ssize_t k
    for k in range(n_classes):
        probability = (k + 1.0) / n_classes
        if k == n_classes - 1:
            share, slope = not is_expanded, 0
        elif is_expanded:
            share = -shortfall_of_mean(shape, probability, &slope)
            slope = -slope
        else:
            share = share_of_mean(shape, probability)
            slope = share_of_mean(shape + step, probability)
            slope = (slope - share_of_mean(shape - step, probability)) / (2 * step)
        out[0, k] = is_expanded + n_classes * (share - last_share)
        out[1, k] = n_classes * (slope - last_slope)
        last_share, last_slope = share, slope
    return result
