"""Runs many iterations of a loop at once."""
