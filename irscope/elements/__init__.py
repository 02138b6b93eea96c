"""Where a pad, pack or reshape puts each element, and the grids that show it."""
