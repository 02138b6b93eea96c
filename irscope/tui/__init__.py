"""The Textual interface, one widget a file."""
