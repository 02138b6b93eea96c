"""The change from one program, or text, to another."""
