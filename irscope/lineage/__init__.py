"""Questions across the steps of a history. They read its texts, and need no MLIR."""
