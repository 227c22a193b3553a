"""Load source files or arrays as a validated prediction table."""
