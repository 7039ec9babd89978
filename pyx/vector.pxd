cdef extern from "vector.h" nogil:
    ctypedef Py_ssize_t idx
    enum: MAX_LANES

    ctypedef struct Kernels:
        const char *name
        int lanes

        # c[c_at[i]:][:width] (+)= sum over k of a[i a_row + k a_depth] b[b_at[k]:][:width]
        void multiply(
            idx rows, idx depth, idx width, const double *a, idx a_row, idx a_depth,
            const double *b, const idx *b_at, double *c, const idx *c_at, bint add,
        ) noexcept nogil

        # out[i] (+)= sum of weights[e] x[picks[e]] over starts[i] <= e < starts[i + 1]
        void combine(
            idx rows, idx width, const int *starts, const int *picks, const double *weights,
            const double *x, double *out, bint add,
        ) noexcept nogil

        # Over the same e, adds the dot product of x[i] and y[picks[e]] to the lanes of sums[e]
        void sample(
            idx rows, idx width, const int *starts, const int *picks,
            const double *x, const double *y, double *sums,
        ) noexcept nogil

        # out[i] = left[left_rows[i]] * right[right_rows[i]], and sums[i] is its total
        void join(
            idx rows, idx width, const double *left, const int *left_rows,
            const double *right, const int *right_rows, double *out, double *sums,
        ) noexcept nogil

        # The reverse of join: adds the adjoint of `out` to those of `left` and `right`
        void split(
            idx rows, idx width, const double *adjoint, const double *left, const int *left_rows,
            const double *right, const int *right_rows, double *left_adjoint,
            double *right_adjoint,
        ) noexcept nogil

        double dot(idx length, const double *x, const double *y) noexcept nogil

    const Kernels *widest_kernels(idx lanes)
    unsigned flush_denormals()
    void restore_denormals(unsigned mode)


cdef inline void fill_offsets(idx *offsets, idx count, idx step) noexcept nogil:
    """The `b_at` or `c_at` of evenly spaced rows."""
    cdef idx i
    for i in range(count):
        offsets[i] = i * step


cdef inline void transpose(idx n, idx width, const double *source, double *out) noexcept nogil:
    """Transpose a square matrix in padded rows, leaving the padding of `out` as it is."""
    cdef idx i, j
    for i in range(n):
        for j in range(n):
            out[i * width + j] = source[j * width + i]
