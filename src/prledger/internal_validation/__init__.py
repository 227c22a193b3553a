"""Estimate how the fitted models perform on new subjects, from the training set alone."""
