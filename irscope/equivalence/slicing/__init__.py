"""Cuts out the ops that must run to check one step."""
