"""The settings, and how `config.yaml` is read into them."""
