"""Reads the logs of --mlir-print-ir-*."""
