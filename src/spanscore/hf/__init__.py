"""Adapters for `evaluate`, `datasets` and `Trainer`."""
