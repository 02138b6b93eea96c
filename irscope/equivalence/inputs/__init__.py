"""Chooses the sizes and data to run on."""
