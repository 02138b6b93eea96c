"""Runs IR on NumPy."""
