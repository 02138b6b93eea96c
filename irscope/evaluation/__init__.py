"""Runs IR on NumPy, compares two programs, and maps where elements go."""

import os

# NumPy reads this on import. On a model's many small products, threads that wait for one another
# take several times as long as one thread whenever the machine is busy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
