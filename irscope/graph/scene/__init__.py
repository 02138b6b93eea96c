"""Chooses the boxes, edges and frames of a picture."""
