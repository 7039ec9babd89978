/* Eigenvalues and vectors of many small symmetric matrices, one in each lane of a vector.
 *
 * Householder reduction, root-free QL (Pal, Walker and Kahan), and a step of inverse iteration
 * for each vector. No step branches on one matrix, and so nearly equal eigenvalues get no special
 * care: such a matrix fails the closing check, and its first eigenvalue is given as NaN. */
#include "packs.h"

#define BATCH 16 /* enough lanes to hide the latency of QL's divisions */
#define BLOCK 4  /* eigenvectors that are found together */
#define GROUPS (BATCH / WIDTH)
#define ACROSS(k) UNROLL FOR(k, 0, BLOCK)

typedef struct {
    pack a[ORDER][ORDER]; /* the lower triangle; later the reflectors, in the rows of the upper */
    pack diagonal[ORDER], beside[ORDER], values[ORDER], squares[ORDER];
    pack scale; /* the product of `beside`, by which the recurrences divide */
} Reduction;

/* The symmetrised rate matrix, for one change in a unit of time. */
INLINE void fill_rates(const double *exchange, const double *frequencies, Reduction *r) {
    pack pi[ORDER], roots[ORDER], exits[ORDER], zero = {0}, mean = zero + 1e-30;
    FOR(lane, 0, WIDTH) FOR(i, 0, ORDER) LANE(pi[i], lane) = frequencies[lane * ORDER + i];
    FOR(i, 0, ORDER) {
        pack sum = zero;
        FOR(j, 0, ORDER) sum += exchange[i * ORDER + j] * pi[j];
        roots[i] = ROOT(pi[i]), exits[i] = sum, mean += pi[i] * sum;
    }
    pack scale = 1 / mean;
    FOR(i, 0, ORDER) {
        pack factor = roots[i] * scale;
        FOR(j, 0, i) r->a[i][j] = factor * exchange[i * ORDER + j] * roots[j];
        r->a[i][i] = -exits[i] * scale;
    }
}

INLINE void tridiagonalise(Reduction *r) {
    pack zero = {0}, p[ORDER], least = zero + 1e-14; /* 19 divisions by it do not overflow */
    FOR(c, 0, ORDER - 1) {
        pack *v = r->a[c], norm = zero, along = zero;
        r->a[c + 1][c] += 1e-40; /* an absent state leaves an empty column */
        FOR(i, c + 1, ORDER) v[i] = r->a[i][c], norm += v[i] * v[i];
        norm = TIMES_SIGN(ROOT(norm), v[c + 1]);
        v[c + 1] += norm;
        pack beta = r->a[c + 1][c] = 1 / (norm * v[c + 1]);
        r->beside[c] = CHOOSE(MAGNITUDE(norm) > least, -norm, least);
        /* Rows go in twos, which share their loads. An odd one out is a single entry. */
        idx first = c + 1, paired = first + first % 2;
        p[first] = r->a[first][first] * v[first];
        for (idx i = paired; i < ORDER; i += 2) {
            pack *upper = r->a[i], *lower = r->a[i + 1], own = v[i], next = v[i + 1];
            pack sum = upper[i] * own + lower[i] * next, more = lower[i] * own + lower[i + 1] * next;
            FOR(j, first, i) {
                sum += upper[j] * v[j], more += lower[j] * v[j];
                p[j] = p[j] + upper[j] * own + lower[j] * next;
            }
            p[i] = sum, p[i + 1] = more;
        }
        FOR(i, first, ORDER) along += p[i] * v[i];
        along *= 0.5 * beta * beta;
        FOR(i, first, ORDER) p[i] = beta * p[i] - along * v[i];
        if (first < paired) r->a[first][first] -= 2 * v[first] * p[first];
        for (idx i = paired; i < ORDER; i += 2) {
            pack *upper = r->a[i], *lower = r->a[i + 1], own = v[i], next = v[i + 1];
            pack pushed = p[i], next_pushed = p[i + 1];
            FOR(j, first, i + 1) {
                pack of_p = p[j], of_v = v[j];
                upper[j] = upper[j] - own * of_p - pushed * of_v;
                lower[j] = lower[j] - next * of_p - next_pushed * of_v;
            }
            lower[i + 1] -= 2 * next * next_pushed;
        }
    }
    r->beside[ORDER - 1] = zero, r->scale = zero + 1;
    FOR(i, 0, ORDER - 1) r->scale *= r->beside[i];
    FOR(i, 0, ORDER) {
        r->values[i] = r->diagonal[i] = r->a[i][i];
        r->squares[i] = r->beside[i] * r->beside[i];
    }
}

INLINE void ql_sweep(Reduction *r, idx top) {
    pack shift[GROUPS], gamma[GROUPS], p[GROUPS], sine[GROUPS], zero = {0};
    FOR(g, 0, GROUPS) {
        /* A rational stand-in for Wilkinson's shift. */
        pack gap = r[g].values[top + 1] - r[g].values[top], square = r[g].squares[top];
        shift[g] = r[g].values[top] - square * gap / (gap * gap + square);
        gamma[g] = r[g].values[ORDER - 1] - shift[g];
        p[g] = gamma[g] * gamma[g], sine[g] = zero;
    }
    for (idx i = ORDER - 2; i >= top; i--) UNROLL FOR(g, 0, GROUPS) {
        pack square = r[g].squares[i] + 1e-60, sum = p[g] + square, inverse = 1 / sum;
        pack before = gamma[g], entry = r[g].values[i];
        r[g].squares[i + 1] = sine[g] * sum;
        sine[g] = square * inverse;
        gamma[g] = p[g] * (entry - shift[g]) * inverse - sine[g] * before;
        r[g].values[i + 1] = before + (entry - gamma[g]);
        p[g] = gamma[g] * gamma[g] * (sum / p[g]);
    }
    FOR(g, 0, GROUPS) r[g].squares[top] = sine[g] * p[g], r[g].values[top] = shift[g] + gamma[g];
}

INLINE void find_values(Reduction *r) {
    FOR(top, 0, ORDER - 1) FOR(sweep, 0, 30) {
        int is_coupled = 0;
        FOR(g, 0, GROUPS) FOR(lane, 0, WIDTH) is_coupled |= LANE(r[g].squares[top], lane) > 1e-17;
        if (!is_coupled) break;
        ql_sweep(r, top);
    }
}

/* The inverse of T - value has entries down[min(i, j)] up[max(i, j)], from the three-term
 * recurrences that start at either end. Applied to the signs of `down`, nothing cancels. */
INLINE void inverse_step(const Reduction *r, const pack *inverses, const pack *values,
                         pack z[ORDER][BLOCK], pack *norms) {
    pack down[ORDER][BLOCK], zero = {0};
    const pack *d = r->diagonal, *e = r->beside;
    FOR(k, 0, BLOCK) {
        pack before = zero, now = r->scale, sum = zero;
        UNROLL_ALL FOR(i, 0, ORDER) {
            down[i][k] = now, z[i][k] = sum += MAGNITUDE(now);
            pack next = ((values[k] - d[i]) * inverses[i]) * now - before * inverses[i];
            before = e[i] * now, now = next;
        }
    }
    FOR(k, 0, BLOCK) {
        pack before = zero, up = zero + 1, sum = zero, norm = zero;
        UNROLL_ALL for (idx i = ORDER - 1; i >= 0; i--) {
            pack entry = z[i][k] = up * z[i][k] + down[i][k] * sum;
            norm += entry * entry, sum += TIMES_SIGN(up, down[i][k]);
            if (!i) break;
            pack next = ((values[k] - d[i]) * inverses[i - 1]) * up - before * inverses[i - 1];
            before = e[i - 1] * up, up = next;
        }
        norms[k] = norm;
    }
}

/* Each pass applies one reflector and takes the products with the next. */
INLINE void reflect_back(const Reduction *r, pack z[ORDER][BLOCK]) {
    pack along[BLOCK], next[BLOCK];
    ACROSS(k) next[k] = r->a[ORDER - 2][ORDER - 1] * z[ORDER - 1][k];
    for (idx c = ORDER - 2; c > 0; c--) {
        ACROSS(k) along[k] = next[k] * r->a[c + 1][c], next[k] = r->a[c - 1][c] * z[c][k];
        FOR(i, c + 1, ORDER) {
            pack own = r->a[c][i], following = r->a[c - 1][i];
            ACROSS(k) next[k] += following * (z[i][k] -= own * along[k]);
        }
    }
    ACROSS(k) along[k] = next[k] * r->a[1][0];
    FOR(i, 1, ORDER) ACROSS(k) z[i][k] -= r->a[0][i] * along[k];
}

INLINE void find_vectors(const Reduction *r, double *values, Square *vectors) {
    pack z[ORDER][BLOCK], norms[BLOCK], inverses[ORDER] = {0}, lengths[ORDER] = {0}, error = {0};
    FOR(i, 0, ORDER - 1) inverses[i] = 1 / r->beside[i];
    for (idx first = 0; first < ORDER; first += BLOCK) {
        inverse_step(r, inverses, r->values + first, z, norms);
        ACROSS(k) norms[k] = 1 / ROOT(norms[k]);
        reflect_back(r, z);
        FOR(i, 0, ORDER) {
            pack row[BLOCK];
            ACROSS(k) row[k] = z[i][k] * norms[k], lengths[i] += row[k] * row[k];
            STORE_LANES(&vectors->at[i][first], ORDER * ORDER, row);
        }
    }
    /* Columns of unit length make rows of unit length only if they are orthogonal. */
    FOR(i, 0, ORDER) error += MAGNITUDE(lengths[i] - 1);
    FOR(lane, 0, WIDTH) {
        FOR(k, 0, ORDER) values[lane * ORDER + k] = LANE(r->values[k], lane);
        if (!(LANE(error, lane) < 1e-11)) values[lane * ORDER] = NAN;
    }
}

INLINE void spectra(const double *exchange, const double *frequencies, double *values,
                    Square *vectors) {
    Reduction r[GROUPS];
    FOR(g, 0, GROUPS) {
        fill_rates(exchange, frequencies + g * WIDTH * ORDER, r + g);
        tridiagonalise(r + g);
    }
    find_values(r);
    FOR(g, 0, GROUPS)
        find_vectors(r + g, values + g * WIDTH * ORDER, vectors + g * WIDTH);
}

DISPATCH(batch_spectra, (const double *exchange, const double *pi, double *values, Square *vectors),
         spectra(exchange, pi, values, vectors))
#define batch_spectra batch_spectra_for[HAS_AVX2]
