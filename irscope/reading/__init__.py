"""From a user's text to a Program."""
