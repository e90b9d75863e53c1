"""From two annotations to `Scores`. Depends on NumPy alone."""
