"""Check data sets for leakage, and round, anonymise and store their predictions."""
