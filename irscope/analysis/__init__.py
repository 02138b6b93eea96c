"""Def-use, dominance, shape rules and diffs, and the findings that come from them."""
