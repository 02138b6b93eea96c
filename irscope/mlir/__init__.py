"""The calls into MLIR itself: its Python bindings and *-opt tools."""
