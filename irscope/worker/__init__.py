"""The process that owns MLIR, and its client."""
