"""One open document: what the TUI and the CLI both drive."""
