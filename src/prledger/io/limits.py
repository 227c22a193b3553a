"""Size limits that both the config and the readers enforce."""

MAX_ROWS = 200_000_000
