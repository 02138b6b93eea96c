"""Plain data for a program: ops, values, changes, findings, and the rows of its text."""
