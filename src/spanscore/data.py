"""List, count, check, convert and correct data, as the `spanscore data` commands do."""

from spanscore.api.data import catalogue, convert, patch, stats, transform, validate
from spanscore.api.train_and_test import overlap

__all__ = ["catalogue", "convert", "overlap", "patch", "stats", "transform", "validate"]
