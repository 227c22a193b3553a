"""Verify frozen predictions and coefficients against source data, where that is available."""
