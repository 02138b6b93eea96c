"""The errors, warnings and unchecked ops of a program."""
