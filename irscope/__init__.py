"""An interactive visualizer and debugger for MLIR."""
