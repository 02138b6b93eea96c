"""Runs IR on NumPy, compares two programs, and maps where elements go."""
