"""The encodings of ops, a file for each dialect. Importing a file registers its ops."""
