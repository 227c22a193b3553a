"""Tables: one model, the function that fills it from the ledger, and the default tables."""
