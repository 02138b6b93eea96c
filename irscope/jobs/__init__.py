"""The work that runs in the worker."""
