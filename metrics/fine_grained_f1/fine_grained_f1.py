"""The `fine_grained_f1` module for `evaluate.load`. README.md beside this file is its card."""

# evaluate takes the first metric class that it finds here, so the base is not imported by name.
from spanscore.hf import metric


class FineGrainedF1(metric.Metric):
    """F1 over fine and coarse types, with errors within and across coarse types.

    predictions, references: a list of fine-grained tags per sentence.
    taxonomy: `multiconer2`, `fewnerd`, or a mapping of fine to coarse types.
    Options: those of `spanscore.score`.
    """

    NAME = "fine_grained_f1"
