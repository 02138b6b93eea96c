"""Rewrites the syntax of older MLIR into today's."""
