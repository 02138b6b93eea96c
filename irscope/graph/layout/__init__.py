"""Gives a scene its positions, in character cells."""
