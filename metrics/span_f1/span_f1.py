"""The `span_f1` module for `evaluate.load`. README.md beside this file is its card."""

# evaluate takes the first metric class that it finds here, so the base is not imported by name.
from spanscore.hf import metric


class SpanF1(metric.Metric):
    """Mention-level precision, recall and F1 from tags, with their signature.

    predictions, references: a list of tags per sentence, as strings, or as ids with `labels`.
    Options: seqeval's `suffix`, `scheme`, `mode` and `zero_division`, and those of
    `spanscore.score`.
    """

    NAME = "span_f1"
