"""The Python interface, which the package itself exports and the commands are clients of."""
