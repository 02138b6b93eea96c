"""A history as a web page, as Markdown, or one step as a picture."""
