"""The def-use graph as a picture."""
