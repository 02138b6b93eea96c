"""The worker process that owns MLIR, and its client."""
