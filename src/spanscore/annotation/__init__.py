"""Spans, tags, schemes and corpora. Depends on NumPy alone."""
