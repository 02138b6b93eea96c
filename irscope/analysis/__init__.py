"""Dominance and control flow."""
