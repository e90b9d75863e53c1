"""Spans, tag schemes, matching, counts and scores. Depends on NumPy alone."""
