"""What a pattern is written with, and what applies it."""
