"""The outline of a model, and the graph of the level that its cursor is on."""
