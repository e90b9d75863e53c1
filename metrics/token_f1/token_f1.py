"""The `token_f1` module for `evaluate.load`. README.md beside this file is its card."""

# evaluate takes the first metric class that it finds here, so the base is not imported by name.
from spanscore.hf import metric


class TokenF1(metric.Metric):
    """Position-wise F1 over tags. It is not comparable with span F1.

    predictions, references: a list of tags per sentence, as strings, or as ids with `labels`.
    Options: those of `spanscore.score`, without `match` and the repairs.
    """

    NAME = "token_f1"
