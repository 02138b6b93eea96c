"""What an op does, in a few words: its family, a title and its details."""
