"""The `redaction` module for `evaluate.load`. README.md beside this file is its card."""

# evaluate takes the first metric class that it finds here, so the base is not imported by name.
from spanscore.hf import metric


class Redaction(metric.Metric):
    """What a redactor leaves readable: leaked characters, mentions and documents.

    references, predictions: a list of character spans per text. A span is `(start, end, label)`
        or a mapping with those keys, and its end is exclusive. A mask needs no label.
    texts: the text that each list of spans counts.
    documents (optional): the id of each text's document.
    Options: `sensitive`, `threshold`, and the options that rename or drop types.
    """

    NAME = "redaction"
