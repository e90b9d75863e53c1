"""A grid of datasets, settings and seeds, and its summary."""
