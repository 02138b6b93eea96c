"""Finds the patterns, searches for their matches, and takes steps."""
