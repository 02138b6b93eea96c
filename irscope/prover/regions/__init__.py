"""Proves a large function piece by piece."""
