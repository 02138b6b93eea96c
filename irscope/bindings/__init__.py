"""MLIR itself: the Python bindings and the *-opt tools."""
