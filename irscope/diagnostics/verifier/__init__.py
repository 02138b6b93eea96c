"""Runs MLIR's verifier so that it reports every op's error, and not only the first."""
