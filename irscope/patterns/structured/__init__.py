"""Rewrites that change the loops of a linalg op, to move pads, packs and reshapes through it."""
