"""`prledger.evaluate` and its result."""
