/* Four doubles as one number, for the 20 by 20 matrices of amino acids; one double without GNU C. */
#ifndef CODEML_LIKE_PACKS_H
#define CODEML_LIKE_PACKS_H

#include <math.h>
#include <string.h>

#include "vector.h"

#if defined(__GNUC__)
typedef double pack __attribute__((vector_size(32)));
typedef int64_t pack_bits __attribute__((vector_size(32)));
#define CHOOSE(test, a, b) ((pack)(((test) & (pack_bits)(a)) | (~(test) & (pack_bits)(b))))
#define TIMES_SIGN(x, of) ((pack)((pack_bits)(x) ^ ((pack_bits)(of) & INT64_MIN)))
#define MAGNITUDE(x) ((pack)((pack_bits)(x) & INT64_MAX))
#define LANE(x, lane) (x)[lane]
#define ROOT(x) ((pack){sqrt(x[0]), sqrt(x[1]), sqrt(x[2]), sqrt(x[3])})
#if defined(__clang__)
#define PICK __builtin_shufflevector
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (pack_bits){__VA_ARGS__})
#endif
#define WOVEN(a, b, i) PICK(a, b, i, i + 4, i + 2, i + 6)
#define HALVES(a, b, i) PICK(a, b, i, i + 1, i + 4, i + 5)
#define NEIGHBOURS(a, b) (WOVEN(a, b, 0) + WOVEN(a, b, 1))
/* The sum of the lanes of each of the packs x[0] to x[3]. */
#define STORE_TOTALS(out, x)                                                               \
    {                                                                                      \
        pack a = NEIGHBOURS(x[0], x[1]), b = NEIGHBOURS(x[2], x[3]);                       \
        pack totals = HALVES(a, b, 0) + HALVES(a, b, 2);                                   \
        memcpy(out, &totals, sizeof totals);                                               \
    }
/* Lane l of the packs x[0] to x[3] goes to out + l * step. */
#define STORE_LANES(out, step, x)                                                          \
    {                                                                                      \
        pack a = WOVEN(x[0], x[1], 0), b = WOVEN(x[2], x[3], 0);                           \
        pack c = WOVEN(x[0], x[1], 1), d = WOVEN(x[2], x[3], 1);                           \
        pack *to = (pack *)(out);                                                          \
        to[0] = HALVES(a, b, 0), to[(step) / 4] = HALVES(c, d, 0);                         \
        to[2 * (step) / 4] = HALVES(a, b, 2), to[3 * (step) / 4] = HALVES(c, d, 2);        \
    }
#define UNROLL_ALL _Pragma("GCC unroll 20")
#define lowest_bit __builtin_ctzll
#else
#include <intrin.h>
typedef double pack;
#define CHOOSE(test, a, b) ((test) ? (a) : (b))
#define TIMES_SIGN(x, of) ((of) < 0 ? -(x) : (x))
#define MAGNITUDE fabs
#define ROOT sqrt
#define STORE_LANES(out, step, x) memcpy(out, x, 4 * sizeof(double))
#define STORE_TOTALS(out, x) memcpy(out, x, 4 * sizeof(double))
#define UNROLL_ALL
#define LANE(x, lane) (x)
INLINE int lowest_bit(uint64_t bits) {
    unsigned long place;
    _BitScanForward64(&place, bits);
    return place;
}
#endif
#define WIDTH ((int)(sizeof(pack) / sizeof(double)))
#define ORDER 20

/* Aligned as packs are, since a load across two cache lines costs double. */
typedef union {
    pack packs[ORDER * ORDER / WIDTH];
    double at[ORDER][ORDER];
} Square;

#define FOR(i, from, to) for (idx i = (from); i < (to); i++)

/* Defines `name` as a `call` to inline code, which is compiled with and without AVX2. */
#if defined(__GNUC__) && defined(__x86_64__)
#define DISPATCH(name, parameters, call)                                                   \
    static void name##_portable parameters { call; }                                       \
    static __attribute__((target("avx2,fma"))) void name##_avx2 parameters { call; }       \
    static void (*const name##_for[]) parameters = {name##_portable, name##_avx2};
#define HAS_AVX2 (widest_kernels(32) == &kernels_avx2)
#else
#define DISPATCH(name, parameters, call)                                                   \
    static void name##_portable parameters { call; }                                       \
    static void (*const name##_for[]) parameters = {name##_portable};
#define HAS_AVX2 0
#endif

#endif
