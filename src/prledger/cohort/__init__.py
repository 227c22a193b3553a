"""The cohort table and the flow counts: their frozen record and their ledger entries."""
