"""What each op computes, a file for each dialect."""
