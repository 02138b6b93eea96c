"""A program as nested groups of ops: repeated layers, residual blocks and chains."""
