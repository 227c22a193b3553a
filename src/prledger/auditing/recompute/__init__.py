"""Recompute estimates with scikit-learn and SciPy. Nothing here imports prledger's metrics."""
