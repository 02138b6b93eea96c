"""The built-in patterns, and the API for writing more."""
