/* Chosen entries of V diag(w) V', for four sets of weights w. */
#include "packs.h"

#define LOAD(name, from) pack name; memcpy(&name, from, sizeof name)

/* Two entries at a time, which share the loads of the weights. */
INLINE void entries(idx n, const unsigned char (*at)[2], const double *vectors,
                    const double *weights, double (*out)[4]) {
    for (idx first = 0; first < n; first += 2) {
        pack sums[2][4] = {0};
        UNROLL for (idx k = 0; k < ORDER; k += WIDTH) UNROLL FOR(e, 0, 2) {
            LOAD(left, vectors + at[first + e][0] * ORDER + k);
            LOAD(right, vectors + at[first + e][1] * ORDER + k);
            UNROLL FOR(set, 0, 4) {
                LOAD(weight, weights + set * ORDER + k);
                sums[e][set] += left * right * weight;
            }
        }
        UNROLL FOR(e, 0, 2) STORE_TOTALS(out[first + e], sums[e]);
    }
}

DISPATCH(spectral_entries,
         (idx n, const unsigned char (*at)[2], const double *vectors, const double *weights,
          double (*out)[4]),
         entries(n, at, vectors, weights, out))
#define spectral_entries spectral_entries_for[HAS_AVX2]
