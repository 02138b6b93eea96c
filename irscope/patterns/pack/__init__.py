"""Rewrites of linalg.pack and linalg.unpack."""
