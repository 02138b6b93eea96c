"""What every layer needs: errors, files, folders, message text and themes."""
