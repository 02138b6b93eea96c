"""What each op is: its named operands, its attributes and its traits."""
