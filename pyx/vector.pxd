cdef extern from "vector.h" nogil:
    ctypedef Py_ssize_t idx
    ctypedef double real  # float in the modules built with SINGLE_PRECISION
    ctypedef long long whole  # as wide as `real`
    enum: MAX_LANES

    # Rows of one vector each, which holds the four states of one or more classes: quads.
    ctypedef struct QuadRows:
        real *messages
        real *notes  # powers of two (`whole`) on the way up the tree, adjoints on the way down
        const int *picks  # of a child, the row under each of its parent's rows

    ctypedef struct Kernels:
        int lanes

        # c[c_at[i]:][:width] (+)= sum over k of a[i a_row + k a_depth] b[b_at[k]:][:width]
        void multiply(
            idx rows, idx depth, idx width, const real *a, idx a_row, idx a_depth,
            const real *b, const idx *b_at, real *c, const idx *c_at, bint add,
        ) noexcept nogil

        # out[i] (+)= sum of weights[e] x[picks[e]] over starts[i] <= e < starts[i + 1]
        void combine(
            idx rows, idx width, const int *starts, const int *picks, const real *weights,
            const real *x, real *out, bint add,
        ) noexcept nogil

        # Over the same e, adds the dot product of x[i] and y[picks[e]] to the lanes of sums[e]
        void sample(
            idx rows, idx width, const int *starts, const int *picks,
            const real *x, const real *y, real *sums,
        ) noexcept nogil

        # out[i] = left[left_rows[i]] * right[right_rows[i]], and sums[i] is its total
        void join(
            idx rows, idx width, const real *left, const int *left_rows,
            const real *right, const int *right_rows, real *out, real *sums,
        ) noexcept nogil

        # The reverse of join: adds the adjoint of `out` to those of `left` and `right`
        void split(
            idx rows, idx width, const real *adjoint, const real *left, const int *left_rows,
            const real *right, const int *right_rows, real *left_adjoint,
            real *right_adjoint,
        ) noexcept nogil

        real dot(idx length, const real *x, const real *y) noexcept nogil

        int quad_lanes  # 0 if the compiler has no vectors, and so the next two do not exist

        # out[i] = P (left * right), rescaled quad by quad. For r < 4, diagonals[r] is a vector
        # of P(s -> s xor r).
        void carry_quads(
            idx rows, QuadRows left, QuadRows right, const real *diagonals, QuadRows out
        ) noexcept nogil

        # Adds the adjoint of `out` to those of the children, and turns `diagonals` into theirs
        void reverse_quads(
            idx rows, QuadRows left, QuadRows right, real *diagonals, QuadRows out
        ) noexcept nogil

    const Kernels *widest_kernels(idx vector_bytes)
    int give_way()  # to any other thread that waits for this core
    unsigned flush_denormals()
    void restore_denormals(unsigned mode)


cdef inline void fill_offsets(idx *offsets, idx count, idx step) noexcept nogil:
    """The `b_at` or `c_at` of evenly spaced rows."""
    cdef idx i
    for i in range(count):
        offsets[i] = i * step


cdef inline void transpose(idx n, idx width, const real *source, real *out) noexcept nogil:
    """Transpose a square matrix in padded rows, leaving the padding of `out` as it is."""
    cdef idx i, j
    for i in range(n):
        for j in range(n):
            out[i * width + j] = source[j * width + i]
