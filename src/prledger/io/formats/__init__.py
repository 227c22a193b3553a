"""One reader per table format."""
