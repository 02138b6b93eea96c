"""Whether two programs compute the same, found by running both."""
