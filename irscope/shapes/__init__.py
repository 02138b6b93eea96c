"""Sizes: as numbers, and as expressions over run-time values."""
