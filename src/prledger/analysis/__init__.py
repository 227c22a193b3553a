"""From frozen predictions to statistics. The pipeline, the audit and `evaluate` all run this."""
