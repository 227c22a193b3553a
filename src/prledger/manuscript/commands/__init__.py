"""The `link`, `check` and `update` commands."""
