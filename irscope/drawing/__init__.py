"""Graph layout, and its rendering as terminal cells and SVG."""
