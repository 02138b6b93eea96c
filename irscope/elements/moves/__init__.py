"""The element map of each op, a file for each kind of index arithmetic."""
