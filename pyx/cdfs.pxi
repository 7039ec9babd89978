# The beta and gamma distribution functions.

# Above this shape the series of the gamma CDF are long, and an expansion is as accurate.
cdef double NEARLY_NORMAL = 1000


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


cdef double log_gamma_cdf(double shape, double log_x, double *slope) noexcept nogil:
    """log P(shape, x) and its slope in log x (DLMF 8.7.1). No term is negative."""
    cdef double x = exp(log_x), term = 1, total = 1, k = shape
    while term > 1e-17 * total and total < 1e290:
        k += 1
        term *= x / k
        total += term
    slope[0] = shape / total
    return shape * log_x - x - lgamma(shape + 1) + log(total) if total < 1e290 else 0
