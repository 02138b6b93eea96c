"""Proves that later IR refines earlier IR, for all inputs and all sizes."""
