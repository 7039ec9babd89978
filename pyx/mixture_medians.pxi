# Quantiles of a mixture of beta, gamma and truncated normal distributions.

cdef enum Kind:
    BETA, GAMMA, NORMAL

KINDS = (BETA, GAMMA, NORMAL)

# The range in which codeml seeks a quantile, and so a part of its models.
cdef double LOWEST = 1e-7, HIGHEST = 99
# Between two parts the density can be far below rounding error, and a quantile there would be
# arbitrary. So much probability for each unit of log x keeps it a continuous function.
cdef double BACKGROUND = 1e-9

cdef struct Part:
    Kind kind
    double weight, first, second
    double start  # a gamma distribution is shifted there, and a normal one is cut there


cdef double normal_tail(double z) noexcept nogil:
    return erfc(z / sqrt(2)) / 2


cdef double normal_density(double z) noexcept nogil:
    return exp(-z * z / 2) / sqrt(2 * M_PI)


cdef double part_cdf(Part part, double x, double *density) noexcept nogil:
    cdef double a = part.first, b = part.second, y = x - part.start, value, slope
    density[0] = 0
    if y <= 0:
        return 0
    if part.kind == NORMAL:
        value = normal_tail((part.start - a) / b)
        if value == 0:
            return 1
        density[0] = normal_density((x - a) / b) / b / value
        return 1 - normal_tail((x - a) / b) / value
    if part.kind == BETA:
        if y >= 1:
            return 1
        value = exp(log_cdf(a, b, log(y / (1 - y)), &slope))
        density[0] = value * slope / (y * (1 - y))
        return value
    if b * y > a + 9 * sqrt(a) + 40:
        return 1
    if a > NEARLY_NORMAL * NEARLY_NORMAL:
        density[0] = normal_density((b * y - a) / sqrt(a)) * b / sqrt(a)
        return normal_tail((a - b * y) / sqrt(a))
    value = exp(log_gamma_cdf(a, log(b * y), &slope))
    density[0] = value * slope / y
    return value


cdef double shape_slope(Part part, double x, bint of_second) noexcept nogil:
    """The CDF's slope in a shape has no closed form. This gives it to about ten digits."""
    cdef double *shape = &part.second if of_second else &part.first
    cdef double step = 1e-5 * shape[0], above, unused
    shape[0] += step
    above = part_cdf(part, x, &unused)
    shape[0] -= 2 * step
    return (above - part_cdf(part, x, &unused)) / (2 * step)


cdef void part_slopes(Part part, double x, double *slopes) noexcept nogil:
    """Of the weighted CDF, in the weight and in the two parameters."""
    cdef double density, cut, at_cut
    slopes[0] = part_cdf(part, x, &density)
    if density == 0:
        return
    if part.kind == NORMAL:
        cut = (part.start - part.first) / part.second
        at_cut = (1 - slopes[0]) * normal_density(cut) / normal_tail(cut) / part.second
        slopes[1] = at_cut - density
        slopes[2] = at_cut * cut - density * (x - part.first) / part.second
    else:
        slopes[1] = shape_slope(part, x, False)
        if part.kind == BETA:
            slopes[2] = shape_slope(part, x, True)
        else:
            slopes[2] = density * (x - part.start) / part.second
    slopes[1] *= part.weight
    slopes[2] *= part.weight


cdef double mixture_cdf(const double[:, ::1] parts, double x, double *density) noexcept nogil:
    cdef double total = 0, own, mixing = 1
    cdef Py_ssize_t i
    density[0] = 0
    for i in range(parts.shape[0]):
        total += parts[i, 2] * part_cdf(part_at(parts, i), x, &own)
        density[0] += parts[i, 2] * own
        mixing -= parts[i, 2] * parts[i, 2]
    density[0] += BACKGROUND * mixing / x
    return total + BACKGROUND * mixing * log(x)


cdef Part part_at(const double[:, ::1] parts, Py_ssize_t i) noexcept nogil:
    return Part(<Kind><int>parts[i, 0], parts[i, 2], parts[i, 3], parts[i, 4], parts[i, 1])


cdef double mixture_quantile(
    const double[:, ::1] parts, double probability, double low, double guess
) noexcept nogil:
    """Newton's method in log x, with bisection wherever it leaves the bracket or is slow."""
    cdef double high = HIGHEST, x = max(guess, low), density, excess, step, last_step = 100
    cdef int _
    for _ in range(300):
        excess = mixture_cdf(parts, x, &density) - probability
        if excess < 0:
            low = x
        else:
            high = x
        if fabs(excess) < 1e-15 or high - low < 1e-15 * high:
            break
        step = -excess / (density * x + 1e-300)
        # The error of a step this short is its square, unless the part is a spike.
        if fabs(step) < 1e-8 and fabs(excess) < 1e-8:
            return x * exp(step)
        if fabs(step) > last_step / 2 or not low < x * exp(step) < high:
            step = log(sqrt(low * high) / x)
            last_step = log(high / low)
        else:
            last_step = fabs(step)
        x *= exp(step)
    return x


def mixture_medians(const double[:, ::1] parts, Py_ssize_t n_classes):
    """The medians of equally likely classes, and their slopes, (n_classes, n_parts, 3).

    A row of `parts` is a kind, a start, and then what the slopes are in: a weight and two
    parameters (beta: p, q; gamma: shape, rate; normal: mean, standard deviation).
    """
    medians, slopes = np.zeros(n_classes), np.empty((n_classes, parts.shape[0], 3))
    fill_medians(parts, medians, slopes)
    return medians, slopes


cdef void fill_medians(
    const double[:, ::1] parts, double[::1] medians, double[:, :, ::1] slopes
) noexcept nogil:
    """The search for each median starts from its present value."""
    cdef double x = LOWEST, probability, density
    cdef double first = mixture_cdf(parts, LOWEST, &density)
    cdef double last = mixture_cdf(parts, HIGHEST, &density)
    cdef Py_ssize_t k, i, j, n_classes = medians.shape[0]
    slopes[...] = 0
    for k in range(n_classes):
        probability = (k + 0.5) / n_classes
        if first < probability < last:
            x = mixture_quantile(parts, probability, x, medians[k])
        else:
            x = LOWEST if probability < last else HIGHEST
        medians[k] = x
        # A median has no slope at an end of the range, or in a spike that no double resolves.
        if fabs(mixture_cdf(parts, x, &density) - probability) > 1e-7 or density * x < 1e-14:
            continue
        for i in range(parts.shape[0]):
            part_slopes(part_at(parts, i), x, &slopes[k, i, 0])
            for j in range(3):
                slopes[k, i, j] /= -density  # the implicit function theorem
