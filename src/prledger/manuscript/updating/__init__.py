"""The steps of `prledger update`, and the transaction that writes their results."""
