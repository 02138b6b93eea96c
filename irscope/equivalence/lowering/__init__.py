"""Gives StableHLO, TOSA and torch ops values through the bundled lowerings, one op at a time."""
