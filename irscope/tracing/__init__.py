"""Drives an *-opt tool one rewrite at a time, and reads its dump logs."""
