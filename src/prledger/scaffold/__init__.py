"""`prledger init`: examine a user's files, and write a config for them."""
