"""IREE's dialects, and the layouts and workgroups of its dispatches."""
