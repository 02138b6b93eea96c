"""Patterns on expand_shape and collapse_shape, and on the slices around them."""
