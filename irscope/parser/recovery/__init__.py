"""Reads on past what stops MLIR's parser."""
