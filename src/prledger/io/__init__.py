"""Read and write files: text, JSON, CSV, zip archives and users' tables."""
