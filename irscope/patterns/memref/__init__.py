"""Patterns on the strides of reshaped memrefs."""
