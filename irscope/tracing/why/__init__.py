"""Why the tool did what it did: what it tried, what made it copy, and why it failed."""
