"""The tree of steps, and the walkthrough file that stores it."""
