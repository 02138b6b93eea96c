"""Puts the numbers behind an error into words."""
