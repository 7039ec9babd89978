/* The inner loops, written once in vector_body.h and compiled for each instruction set.
 *
 * Every matrix is made of rows whose width is a multiple of the set's lanes. */
#ifndef CODEML_LIKE_VECTOR_H
#define CODEML_LIKE_VECTOR_H

#include <stddef.h>

typedef ptrdiff_t idx;

typedef struct {
    const char *name;
    int lanes;
    void (*multiply)(idx, idx, idx, const double *, idx, idx, const double *, const idx *,
                     double *, const idx *, int);
    void (*combine)(idx, idx, const int *, const int *, const double *, const double *, double *,
                    int);
    void (*sample)(idx, idx, const int *, const int *, const double *, const double *, double *);
    void (*join)(idx, idx, const double *, const int *, const double *, const int *, double *,
                 double *);
    void (*split)(idx, idx, const double *, const double *, const int *, const double *,
                  const int *, double *, double *);
    double (*dot)(idx, const double *, const double *);
} Kernels;

#define MAX_LANES 8

#if defined(__GNUC__)
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")
#define VECTOR __attribute__((vector_size(8 * LANES), aligned(8), may_alias))
#define LANES 2
#else
#define INLINE static __forceinline
#define UNROLL
#define VECTOR
#define LANES 1
#endif

#define NAMED(name) name##_portable
#define LABEL "portable"
#define TARGET
#include "vector_body.h"

#if defined(__GNUC__) && defined(__x86_64__)
#include <xmmintrin.h>

#define LANES 4
#define NAMED(name) name##_avx2
#define LABEL "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#include "vector_body.h"

#define LANES 8
#define NAMED(name) name##_avx512
#define LABEL "avx512"
#define TARGET __attribute__((target("avx512f")))
#include "vector_body.h"

/* The widest set that this processor has, with at most `lanes` lanes. */
static inline const Kernels *widest_kernels(idx lanes) {
    if (lanes >= 8 && __builtin_cpu_supports("avx512f")) return &kernels_avx512;
    if (lanes >= 4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &kernels_avx2;
    return &kernels_portable;
}

/* Denormal numbers are a hundred times slower on x86, and too small to matter here. */
static inline unsigned flush_denormals(void) {
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040);
    return mode;
}
static inline void restore_denormals(unsigned mode) { _mm_setcsr(mode); }
#else
static inline const Kernels *widest_kernels(idx lanes) { return &kernels_portable; }
static inline unsigned flush_denormals(void) { return 0; }
static inline void restore_denormals(unsigned mode) {}
#endif

#endif
