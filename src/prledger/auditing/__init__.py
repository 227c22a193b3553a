"""Check a publication's shipped files against each other and against the data."""
