"""Write, open and compare publications: a run's output files, their provenance and the bundle."""
