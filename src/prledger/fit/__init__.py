"""Simulate data and fit logistic models."""
