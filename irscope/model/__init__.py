"""Plain data that every other package shares. Imports nothing else from irscope."""
