"""Derives valid IR from a test case, and screens what a tool or a pattern makes of it."""
