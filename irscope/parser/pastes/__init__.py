"""Finds the IR in a file: chunks, quotes, prose, diffs and terminal output."""
