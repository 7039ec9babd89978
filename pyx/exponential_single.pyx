# distutils: define_macros=SINGLE_PRECISION=1
# The same kernels at twice the speed, for the early steps of a climb.

include "exponential.pyx"
