from libc.math cimport exp, log

LARGEST_RATIO = 300.0  # the log of the most that an empty class may outweigh the mixture by
cdef double largest_ratio = LARGEST_RATIO


cdef void mix_rows(
    idx n_classes, idx n_patterns, const double *weights, double *by_class, idx width,
    double *by_pattern,
) noexcept nogil:
    """Turns the classes' log-likelihoods into their likelihoods over the mixture's."""
    cdef idx k, p
    cdef double top, total
    cdef double *column
    for p in range(n_patterns):
        top, total, column = -1e300, 0, by_class + p
        if n_classes == 1:
            by_pattern[p], column[0] = column[0], 1
            continue
        for k in range(n_classes):
            if weights[k] > 0 and column[k * width] > top:
                top = column[k * width]
        for k in range(n_classes):
            column[k * width] = exp(min(column[k * width] - top, largest_ratio))
            total += weights[k] * column[k * width]
        by_pattern[p] = top + log(total)
        total = 1 / total
        for k in range(n_classes):
            column[k * width] *= total
