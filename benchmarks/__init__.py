"""Speed and memory against peers. Run `python -m benchmarks`."""

import os

# One thread, set before numpy loads, here and in every child process.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
