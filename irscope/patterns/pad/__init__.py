"""Patterns whose root or producer is a tensor.pad."""
