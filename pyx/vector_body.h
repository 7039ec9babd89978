/* Included by vector.h once per instruction set. vector.pxd says what each kernel computes. */

typedef real NAMED(vec) VECTOR;
#define vec NAMED(vec)
#define AT(pointer, v) ((vec *)(pointer))[v]
#define EACH(i, n) UNROLL for (int i = 0; i < (n); i++)

INLINE TARGET real NAMED(total)(vec v) {
#if defined(__GNUC__)
    /* Adding the quarters as vectors first halves the work of a short row. */
    typedef real part __attribute__((vector_size(16), aligned(sizeof(real)), may_alias));
    part parts = ((part *)&v)[0];
    EACH(i, BYTES / 16 - 1) parts += ((part *)&v)[i + 1];
    real sum = parts[0];
    EACH(lane, (int)(16 / sizeof(real)) - 1) sum += parts[lane + 1];
    return sum;
#else
    return v;
#endif
}

/* `m` rows by `n` vectors of the product, both constants, so that the sums stay in registers. */
INLINE TARGET void NAMED(tile)(int m, int n, idx depth, const real *a, idx a_row, idx a_depth,
                               const real *b, const idx *b_at, real *c, const idx *c_at,
                               int add) {
    vec sum[6][2], zero = {0};
    EACH(i, m) EACH(v, n) sum[i][v] = add ? AT(c + c_at[i], v) : zero;
    for (idx k = 0; k < depth; k++, a += a_depth) {
        const real *row = b + b_at[k];
        EACH(i, m) EACH(v, n) sum[i][v] += a[i * a_row] * AT(row, v);
    }
    EACH(i, m) EACH(v, n) AT(c + c_at[i], v) = sum[i][v];
}

static TARGET void NAMED(multiply)(idx rows, idx depth, idx width, const real *a, idx a_row,
                                   idx a_depth, const real *b, const idx *b_at, real *c,
                                   const idx *c_at, int add) {
#define TILE(m, n) NAMED(tile)(m, n, depth, a, a_row, a_depth, b + j, b_at, c + j, c_at, add)
#define STRIPE(m)                                                  \
    {                                                              \
        idx j = 0;                                                 \
        for (; j + 2 * LANES <= width; j += 2 * LANES) TILE(m, 2); \
        if (j < width) TILE(m, 1);                                 \
        rows -= m, a += m * a_row, c_at += m;                      \
    }
    /* Fewer than four rows leave the multipliers idle, so 7 rows go as 4 + 3, not 6 + 1. */
    while (rows > 9 || rows == 6) STRIPE(6)
    if (rows == 9 || rows == 5) STRIPE(5)
    while (rows >= 4) STRIPE(4)
    if (rows == 3) STRIPE(3)
    if (rows == 2) STRIPE(2)
    if (rows == 1) STRIPE(1)
#undef STRIPE
#undef TILE
}

/* Runs `BODY(n)` over the columns, eight vectors at a time and then singly. */
#define PANELS(BODY)                                          \
    {                                                         \
        idx j = 0;                                            \
        for (; j + 8 * LANES <= width; j += 8 * LANES) BODY(8) \
        for (; j < width; j += LANES) BODY(1)                 \
    }

static TARGET void NAMED(combine)(idx rows, idx width, const int *starts, const int *picks,
                                  const real *weights, const real *x, real *out, int add) {
#define BODY(n)                                                                        \
    for (idx i = 0; i < rows; i++) {                                                   \
        vec sum[n], zero = {0};                                                        \
        EACH(v, n) sum[v] = add ? AT(out + i * width + j, v) : zero;                   \
        for (int e = starts[i]; e < starts[i + 1]; e++) {                              \
            const real *row = x + picks[e] * width + j;                              \
            EACH(v, n) sum[v] += weights[e] * AT(row, v);                              \
        }                                                                              \
        EACH(v, n) AT(out + i * width + j, v) = sum[v];                                \
    }
    PANELS(BODY)
#undef BODY
}

static TARGET void NAMED(sample)(idx rows, idx width, const int *starts, const int *picks,
                                 const real *x, const real *y, real *sums) {
#define BODY(n)                                                                        \
    for (idx i = 0; i < rows; i++) {                                                   \
        vec own[n];                                                                    \
        EACH(v, n) own[v] = AT(x + i * width + j, v);                                  \
        for (int e = starts[i], end = starts[i + 1]; e < end; e++) {                   \
            const real *row = y + picks[e] * width + j;                              \
            vec halves[2] = {AT(sums, e)};                                             \
            EACH(v, n) halves[v % 2] += own[v] * AT(row, v);                           \
            AT(sums, e) = halves[0] + halves[1];                                       \
        }                                                                              \
    }
    PANELS(BODY)
#undef BODY
}

static TARGET void NAMED(join)(idx rows, idx width, const real *left, const int *left_rows,
                               const real *right, const int *right_rows, real *out,
                               real *sums) {
    for (idx i = 0; i < rows; i++, out += width) {
        const real *l = left + left_rows[i] * width, *r = right + right_rows[i] * width;
        vec sum = {0};
        UNROLL for (idx v = 0; v < width / LANES; v++) sum += AT(out, v) = AT(l, v) * AT(r, v);
        sums[i] = NAMED(total)(sum);
    }
}

static TARGET void NAMED(split)(idx rows, idx width, const real *adjoint, const real *left,
                                const int *left_rows, const real *right, const int *right_rows,
                                real *left_adjoint, real *right_adjoint) {
    for (idx i = 0; i < rows; i++, adjoint += width) {
        idx l = left_rows[i] * width, r = right_rows[i] * width;
        UNROLL for (idx v = 0; v < width / LANES; v++) {
            vec share = AT(adjoint, v);
            AT(left_adjoint + l, v) += share * AT(right + r, v);
            AT(right_adjoint + r, v) += share * AT(left + l, v);
        }
    }
}

static TARGET real NAMED(dot)(idx length, const real *x, const real *y) {
    vec sum[4] = {0};
    idx j = 0;
    for (; j + 4 * LANES <= length; j += 4 * LANES) EACH(v, 4) sum[v] += AT(x + j, v) * AT(y + j, v);
    for (; j < length; j += LANES) sum[0] += AT(x + j, 0) * AT(y + j, 0);
    return NAMED(total)(sum[0] + sum[1] + (sum[2] + sum[3]));
}

#if defined(__GNUC__)
#define QUAD_LANES (LANES < 4 ? 4 : LANES)
#define QUADS \
    __attribute__((vector_size(QUAD_LANES * sizeof(real)), aligned(sizeof(real)), may_alias))
typedef real NAMED(quads) QUADS;
typedef word NAMED(words) QUADS;
#define quads NAMED(quads)
#define words NAMED(words)
#define QUAD(pointer, row) ((quads *)(pointer))[row]
#define POWERS(pointer, row) ((words *)(pointer))[row]

/* Macros, because without AVX a function cannot return four doubles in a register.
 * Each lane of the result takes the lane of `v` whose number is (its own & keep) ^ flip. */
#if defined(__clang__)
#define SHUFFLE(v, keep, flip)                                                \
    ({                                                                        \
        quads from = (v), to = from;                                          \
        _Pragma("unroll") for (int lane = 0; lane < QUAD_LANES; lane++)       \
            to[lane] = from[(lane & (keep)) ^ (flip)];                        \
        to;                                                                   \
    })
#else
#define SHUFFLE(v, keep, flip) \
    __builtin_shuffle(v, (POWERS(LANE_NUMBERS, 0) & (word)(keep)) ^ (flip))
#endif
#define FLIPS(v) {v, SHUFFLE(v, ~0, 1), SHUFFLE(v, ~0, 2), SHUFFLE(v, ~0, 3)}
#define SHIFT (FLOATING(MANT_DIG) - 1)
#define BIAS ((word)FLOATING(MAX_EXP) - 1)
/* Rescaling each quad by the exponent of its sum is exact, and cheaper than testing for need. */
#define EXPONENT(x) ((words)SHUFFLE((x[0] + x[1]) + (x[2] + x[3]), ~3, 0) >> SHIFT)
#define SCALE(exponent) ((quads)((2 * BIAS - (exponent)) << SHIFT))

static TARGET void NAMED(carry_quads)(idx rows, QuadRows left, QuadRows right,
                                      const real *diagonals, QuadRows out) {
    quads p[4];
    EACH(d, 4) p[d] = QUAD(diagonals, d);
    for (idx i = 0; i < rows; i++) {
        idx l = left.picks[i], r = right.picks[i];
        quads product = QUAD(left.messages, l) * QUAD(right.messages, r), x[4] = FLIPS(product);
        words exponent = EXPONENT(x);
        POWERS(out.notes, i) = POWERS(left.notes, l) + POWERS(right.notes, r) + exponent - BIAS;
        QUAD(out.messages, i) =
            (p[0] * x[0] + p[1] * x[1] + p[2] * x[2] + p[3] * x[3]) * SCALE(exponent);
    }
}

static TARGET void NAMED(reverse_quads)(idx rows, QuadRows left, QuadRows right, real *diagonals,
                                        QuadRows out) {
    quads sums[4] = {{0}};
    quads p[4] = {QUAD(diagonals, 0), SHUFFLE(QUAD(diagonals, 1), ~0, 1),
                  SHUFFLE(QUAD(diagonals, 2), ~0, 2), SHUFFLE(QUAD(diagonals, 3), ~0, 3)};
    for (idx i = 0; i < rows; i++) {
        idx l = left.picks[i], r = right.picks[i];
        quads of_left = QUAD(left.messages, l), of_right = QUAD(right.messages, r);
        quads product = of_left * of_right, x[4] = FLIPS(product);
        quads adjoint = QUAD(out.notes, i), a[4] = FLIPS(adjoint), scale = SCALE(EXPONENT(x));
        quads share = (p[0] * a[0] + p[1] * a[1] + p[2] * a[2] + p[3] * a[3]) * scale;
        EACH(d, 4) sums[d] += adjoint * scale * x[d];
        QUAD(left.notes, l) += share * of_right;
        QUAD(right.notes, r) += share * of_left;
    }
    EACH(d, 4) QUAD(diagonals, d) = sums[d];
}
#endif

static const Kernels NAMED(kernels) = {
    LANES, NAMED(multiply), NAMED(combine), NAMED(sample), NAMED(join), NAMED(split), NAMED(dot),
#if defined(__GNUC__)
    QUAD_LANES, NAMED(carry_quads), NAMED(reverse_quads),
#endif
};

#undef quads
#undef words
#undef PANELS
#undef EACH
#undef AT
#undef vec
#undef TARGET
#undef NAMED
#undef BYTES
