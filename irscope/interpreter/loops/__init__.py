"""Makes loops cheap to run."""
