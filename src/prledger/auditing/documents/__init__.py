"""Parse saved documents and verify them against the ledger."""
