"""Tables, macros, captions, methods and the report, all made from the ledger."""
