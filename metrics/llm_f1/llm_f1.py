"""The `llm_f1` module for `evaluate.load`. README.md beside this file is its card."""

# evaluate takes the first metric class that it finds here, so the base is not imported by name.
from spanscore.hf import metric


class LlmF1(metric.Metric):
    """Mention-level F1 for text that a language model marked up.

    predictions: the generated text of each sentence.
    references: a list of tags per sentence.
    tokens: the tokens of each sentence.
    Options: `output_format`, `ontology`, `unaligned`, `unknown_types`, and those of
    `spanscore.score`.
    """

    NAME = "llm_f1"
