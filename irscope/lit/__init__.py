"""LLVM's lit tests: their cases, RUN lines and CHECK lines, read and written. It needs no MLIR."""
