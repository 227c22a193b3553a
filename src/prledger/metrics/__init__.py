"""Statistics computed from arrays, independent of files, figures and the config."""
