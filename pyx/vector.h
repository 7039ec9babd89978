/* The inner loops, written once in vector_body.h and compiled for each instruction set.
 *
 * Every matrix is made of rows whose width is a multiple of the set's lanes. */
#ifndef CODEML_LIKE_VECTOR_H
#define CODEML_LIKE_VECTOR_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
__declspec(dllimport) int __stdcall SwitchToThread(void);
#define give_way SwitchToThread
#else
#include <sched.h>
#define give_way sched_yield
#endif

typedef ptrdiff_t idx;

#ifdef SINGLE_PRECISION
typedef float real;
typedef int32_t whole;
typedef uint32_t word;
#define FLOATING(property) FLT_##property
#else
typedef double real;
typedef int64_t whole;
typedef uint64_t word;
#define FLOATING(property) DBL_##property
#endif

typedef struct {
    real *messages, *notes;
    const int *picks;
} QuadRows;

typedef struct {
    int lanes;
    void (*multiply)(idx, idx, idx, const real *, idx, idx, const real *, const idx *,
                     real *, const idx *, int);
    void (*combine)(idx, idx, const int *, const int *, const real *, const real *, real *,
                    int);
    void (*sample)(idx, idx, const int *, const int *, const real *, const real *, real *);
    void (*join)(idx, idx, const real *, const int *, const real *, const int *, real *,
                 real *);
    void (*split)(idx, idx, const real *, const real *, const int *, const real *,
                  const int *, real *, real *);
    real (*dot)(idx, const real *, const real *);
    int quad_lanes;
    void (*carry_quads)(idx, QuadRows, QuadRows, const real *, QuadRows);
    void (*reverse_quads)(idx, QuadRows, QuadRows, real *, QuadRows);
} Kernels;

#define MAX_LANES 16
static const word LANE_NUMBERS[MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#define LANES ((int)(BYTES / sizeof(real)))

#if defined(__GNUC__)
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")
#define VECTOR __attribute__((vector_size(BYTES), aligned(sizeof(real)), may_alias))
#define BYTES 16
#else
#define INLINE static __forceinline
#define UNROLL
#define VECTOR
#define BYTES sizeof(real)
#endif

#define NAMED(name) name##_portable
#define TARGET
#include "vector_body.h"

#if defined(__GNUC__) && defined(__x86_64__)
#include <xmmintrin.h>

#define BYTES 32
#define NAMED(name) name##_avx2
#define TARGET __attribute__((target("avx2,fma")))
#include "vector_body.h"

#define BYTES 64
#define NAMED(name) name##_avx512
#define TARGET __attribute__((target("avx512f")))
#include "vector_body.h"

/* The widest set that this processor has, with vectors of at most `bytes`. */
static inline const Kernels *widest_kernels(idx bytes) {
    if (bytes >= 64 && __builtin_cpu_supports("avx512f")) return &kernels_avx512;
    if (bytes >= 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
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
static inline const Kernels *widest_kernels(idx bytes) { return &kernels_portable; }
static inline unsigned flush_denormals(void) { return 0; }
static inline void restore_denormals(unsigned mode) {}
#endif

#endif
