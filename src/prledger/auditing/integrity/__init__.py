"""Verify files against their recorded digests."""
