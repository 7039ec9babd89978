# The chance of each kind of column in a pair, or cell: its value at time 0, plus a sum of fixed
# terms times weights that depend on time.
#
# The terms belong to the eigenvalues of the symmetrised rate matrix S, if those are at hand.
# Otherwise they are the cells of Y^n - I, for the uniformised matrix Y = I + S / pace and
# n = 1, 2, 3, 4, 6, 8, 12, 16, ...; the weights are fitted over all the eigenvalues that S could
# have. Each squaring gives two terms, and so far pairs cost little more than near ones.

cdef enum:
    LANES = 4  # the widest vector that divides N
    CELLS = 212  # the pairs of states, in whole vectors
    FEW_CELLS = 56  # up to which their dot products are quicker than a matrix product
    STRIP = 8  # columns of a matrix product that are formed together
    MOST_TERMS = 24
    WEIGHT_POWERS = 10  # of the polynomial that tabulates a weight

# fastest / pace. A shorter stride needs more terms, and a longer one fits less closely.
cdef double STRIDE = 0.8
SERIES_LENGTH, SERIES_STRIDE, N_WEIGHT_POWERS = MOST_TERMS, STRIDE, WEIGHT_POWERS

cdef const Kernels *kernels = widest_kernels(LANES * sizeof(double))
cdef idx[N] MATRIX_ROWS
cdef idx[MOST_TERMS] CELL_ROWS
cdef idx[MOST_TERMS] WEIGHT_ROWS
fill_offsets(MATRIX_ROWS, N, N)
fill_offsets(CELL_ROWS, MOST_TERMS, CELLS)
fill_offsets(WEIGHT_ROWS, MOST_TERMS, MOST_TERMS)


cdef struct Series:
    double terms[MOST_TERMS][CELLS]
    double weights[4][MOST_TERMS]  # and their three derivatives in log time
    double sums[4][CELLS]  # likewise
    double squares[2][N * N]  # the last two of Y, Y^2, Y^4, ...
    double product[N * N]
    double counts[CELLS]
    unsigned places[CELLS]  # in a matrix, never above its diagonal
    idx n_terms, n_cells  # the first N cells are those without a change
    double shape  # of continuous gamma rates; 0 for none
    const double *values  # the eigenvalues; NULL for powers of Y, which use what follows
    idx n_squarings
    double fastest  # no eigenvalue is larger in size
    double first_centre  # from here on, a WeightTable
    idx n_windows
    const double *polynomials
    const double *errors
    const double *to_terms


cdef Series *series_in(unsigned char[::1] room, double shape):
    """`room` needs 64 bytes to spare, so that vectors do not straddle cache lines."""
    cdef Series *series = <Series *>((<size_t>&room[0] + 63) // 64 * 64)
    cdef idx cell
    series.shape, series.values = shape, NULL
    for cell in range(N):
        series.places[cell] = (N + 1) * cell
    return series


cdef inline idx row_start(const Series *series, idx cell) noexcept nogil:
    return series.places[cell] // <unsigned>N * N


cdef inline idx column_start(const Series *series, idx cell) noexcept nogil:
    return series.places[cell] % <unsigned>N * N


cdef void set_spectrum(Series *series, const double *values, const double *vectors) noexcept nogil:
    cdef const double *left
    cdef const double *right
    cdef idx cell, k
    series.values, series.n_terms = values, N
    for cell in range(series.n_cells):
        left, right = vectors + row_start(series, cell), vectors + column_start(series, cell)
        for k in range(N):
            series.terms[k][cell] = left[k] * right[k]


cdef void weigh_spectrum(Series *series, double time) noexcept nogil:
    cdef double x, bend, weight, shape = series.shape, spread = 1 / shape if shape else 0
    cdef double (*out)[MOST_TERMS]
    cdef idx k
    out = series.weights
    for k in range(series.n_terms):
        x = series.values[k] * time
        weight = exp(-shape * log(1 - x * spread) if shape else x)
        x /= 1 - x * spread
        bend = x * (1 + x * spread)
        out[0][k], out[1][k], out[2][k] = weight - 1, weight * x, weight * (x * x + bend)
        out[3][k] = weight * (x * (x * x + 3 * bend) + bend * (1 + 2 * x * spread))


cdef void set_matrix(
    Series *series,
    const double *exchange,
    const double *frequencies,
    const double *exits,  # exchange @ frequencies
    const double *margins,  # a diagonal that makes `exchange` positive semidefinite
) noexcept nogil:
    """Start the powers of Y, for one change in a unit of time."""
    cdef double roots[N]
    cdef double speed = 0, fastest = 1e-30, scale
    cdef double *matrix = series.squares[0]
    cdef idx i, j
    for i in range(N):
        speed += frequencies[i] * exits[i]
        fastest = max(fastest, exits[i] + margins[i] * frequencies[i])
    series.fastest, scale = fastest / speed, STRIDE / fastest
    for i in range(N):
        roots[i] = sqrt(scale * frequencies[i])
    for i in range(N):
        for j in range(N):
            matrix[N * i + j] = roots[i] * roots[j] * exchange[N * i + j]
        matrix[N * i + i] = 1 - scale * exits[i]
    series.n_terms = series.n_squarings = 0


cdef void lower_product(const double *left, const double *right, double *out) noexcept nogil:
    """The lower triangle of a product, and the rest of the blocks along its diagonal."""
    cdef idx strip, start
    for strip in range(N // STRIP + 1):
        start = strip * STRIP
        kernels.multiply(
            N - start, N, min(<idx>STRIP, N - start), left + N * start, N, 1,
            right + start, MATRIX_ROWS, out + (N + 1) * start, MATRIX_ROWS, False,
        )


cdef void square(Series *series) noexcept nogil:
    cdef const double *old = series.squares[series.n_squarings % 2]
    cdef double *new = series.squares[1 - series.n_squarings % 2]
    cdef idx strip, i, j
    lower_product(old, old, new)
    for strip in range(N // STRIP):
        for i in range((strip + 1) * STRIP, N):
            for j in range(strip * STRIP, (strip + 1) * STRIP):
                new[N * j + i] = new[N * i + j]
    series.n_squarings += 1


cdef void pick_cells(const Series *series, const double *matrix, double *out) noexcept nogil:
    cdef idx cell
    for cell in range(series.n_cells):
        out[cell] = matrix[series.places[cell]]


cdef void multiply_cells(
    Series *series, const double *left, const double *right, double *out
) noexcept nogil:
    """The cells of a product of two powers, which are symmetric."""
    cdef double halves[FEW_CELLS][2]  # stored side by side, they get the compiler to use vectors
    cdef double even, odd
    cdef const double *row
    cdef const double *column
    cdef idx cell, k
    if series.n_cells > FEW_CELLS:
        lower_product(left, right, series.product)
        pick_cells(series, series.product, out)
        return
    for cell in range(series.n_cells):
        row, column = left + row_start(series, cell), right + column_start(series, cell)
        even, odd = row[0] * column[0], row[1] * column[1]
        for k in range(2, N, 2):
            even += row[k] * column[k]
            odd += row[k + 1] * column[k + 1]
        halves[cell][0], halves[cell][1] = even, odd
    for cell in range(series.n_cells):
        out[cell] = halves[cell][0] + halves[cell][1]


cdef void add_terms(Series *series, idx n_terms) noexcept nogil:
    """Odd terms are squares, and even ones the product of the last two squares."""
    cdef const double *newer
    cdef const double *older
    cdef idx k, cell
    for k in range(series.n_terms, n_terms):
        if series.n_squarings < min(k + 1, n_terms - 1) // 2:  # a last square needs only its cells
            square(series)
        newer = series.squares[series.n_squarings % 2]
        older = series.squares[1 - series.n_squarings % 2]
        if k == 0 or k < 2 * series.n_squarings:
            pick_cells(series, newer, series.terms[k])
        else:
            multiply_cells(series, newer, newer if k % 2 else older, series.terms[k])
        for cell in range(N):
            series.terms[k][cell] -= 1
    series.n_terms = n_terms


cdef double weigh_powers(Series *series, double time, double tolerance) noexcept nogil:
    """Add terms until the error of the fit is within `tolerance`, and return it; or else NaN."""
    cdef double place = (log(time * series.fastest) - series.first_centre) / SPACING
    if not place < series.n_windows - 1:
        return NAN
    cdef idx order, k, window = <idx>(place + 0.5)
    cdef const double *errors = series.errors + window * MOST_TERMS
    if not errors[MOST_TERMS - 1] <= tolerance:
        return NAN
    cdef idx n_terms = max(series.n_terms, 1)
    while errors[n_terms - 1] > tolerance:
        n_terms += 1
    add_terms(series, n_terms)

    cdef double powers[4][WEIGHT_POWERS]  # of the log time from the centre, and derivatives
    cdef double orthogonal[4][MOST_TERMS]
    cdef idx width = whole_vectors(series.n_terms)
    cdef double offset = (place - window) * SPACING
    powers[0][0] = 1
    for k in range(1, WEIGHT_POWERS):
        powers[0][k] = powers[0][k - 1] * offset
    for order in range(1, 4):
        powers[order][0] = 0
        for k in range(1, WEIGHT_POWERS):
            powers[order][k] = k * powers[order - 1][k - 1]
    kernels.multiply(
        4, WEIGHT_POWERS, width, powers[0], WEIGHT_POWERS, 1,
        series.polynomials + window * WEIGHT_POWERS * MOST_TERMS, WEIGHT_ROWS,
        orthogonal[0], WEIGHT_ROWS, False,
    )
    kernels.multiply(
        4, series.n_terms, width, orthogonal[0], MOST_TERMS, 1, series.to_terms, WEIGHT_ROWS,
        series.weights[0], WEIGHT_ROWS, False,
    )
    return errors[series.n_terms - 1]


cdef void sum_terms(Series *series) noexcept nogil:
    cdef idx cell
    kernels.multiply(
        4, series.n_terms, series.n_cells, series.weights[0], MOST_TERMS, 1,
        series.terms[0], CELL_ROWS, series.sums[0], CELL_ROWS, False,
    )
    for cell in range(N):
        series.sums[0][cell] += 1


cdef inline idx whole_vectors(idx n) noexcept nogil:
    return (n + LANES - 1) // LANES * LANES
