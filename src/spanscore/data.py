"""List, count, check, convert and correct data, as the `spanscore data` commands do."""

from spanscore.api.data import catalogue, convert, stats, transform, validate

__all__ = ["catalogue", "convert", "stats", "transform", "validate"]
