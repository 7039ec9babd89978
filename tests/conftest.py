import os

# Test processes run side by side, and BLAS's own threads would only fight over the cores.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
