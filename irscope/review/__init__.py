"""Tries a patch on its test cases, and on variations of them."""
