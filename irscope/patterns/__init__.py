"""The rewrite patterns and the API that they are written in."""
