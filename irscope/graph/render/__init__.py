"""Writes a layout as terminal cells, SVG or DOT."""
