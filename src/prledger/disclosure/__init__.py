"""Disclosure control for a public release, which contains no rows."""
