"""The `seqeval` module for `evaluate.load`. README.md beside this file is its card."""

# evaluate takes the first metric class that it finds here, so the base is not imported by name.
from spanscore.hf import metric


class Seqeval(metric.Metric):
    """Mention-level precision, recall and F1, with the arguments and keys of evaluate's seqeval.

    predictions, references: a list of tags per sentence.
    Options: `suffix`, `scheme`, `mode`, `sample_weight` and `zero_division`.
    """

    NAME = "seqeval"
