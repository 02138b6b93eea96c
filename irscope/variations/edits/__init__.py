"""The ways in which a case can be changed, a file for each family."""
