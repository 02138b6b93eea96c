"""The layouts and workgroups of IREE's dispatches."""
