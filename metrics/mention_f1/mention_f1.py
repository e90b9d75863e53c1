"""The `mention_f1` module for `evaluate.load`. README.md beside this file is its card."""

# evaluate takes the first metric class that it finds here, so the base is not imported by name.
from spanscore.hf import metric


class MentionF1(metric.Metric):
    """Mention-level precision, recall and F1 from spans, which may nest or have gaps.

    predictions, references: a list of spans per sentence or document. A span is
        `(start, end, label)` or a mapping with those keys, and its end is exclusive.
        A discontinuous one has `fragments`, a list of `[start, end]`.
    texts (optional): the text that each list of character spans counts.
    Options: those of `spanscore.score_spans`, apart from a protocol.
    """

    NAME = "mention_f1"
