"""Run the scripts that a config declares, and turn their numbers into statistics."""
