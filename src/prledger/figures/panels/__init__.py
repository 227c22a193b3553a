"""One module per panel. `figures/registry.py` lists them."""
