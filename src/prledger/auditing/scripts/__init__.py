"""Verify what the authors' scripts produced. Only `rerun` executes one, and only on request."""
