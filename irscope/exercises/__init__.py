"""A student's way through a walkthrough's exercises: what is hidden, and whether an answer is right."""
