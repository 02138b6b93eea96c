"""Steps through a real pass pipeline or a log, and finds its first fault."""
