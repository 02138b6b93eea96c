"""What each op is: a file of declarations for each dialect, and what its effects allow."""
