"""The `klue_ner` module for `evaluate.load`. README.md beside this file is its card."""

# evaluate takes the first metric class that it finds here, so the base is not imported by name.
from spanscore.hf import metric


class KlueNer(metric.Metric):
    """The official entity and character scores of KLUE-NER.

    predictions, references: a list of IOB2 tags per sentence, one for each character.
    tokens: the characters of each sentence, spaces included.
    Options: those of `spanscore.score`.
    """

    NAME = "klue_ner"
