"""Rewrites the syntax of earlier MLIR versions."""
