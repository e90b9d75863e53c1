"""The functions of `seqeval.metrics`, with the same arguments and the same report text."""

from spanscore.seqeval.metrics import sequence_labeling, v1
from spanscore.seqeval.metrics.sequence_labeling import (
    accuracy_score,
    classification_report,
    f1_score,
    performance_measure,
    precision_score,
    recall_score,
)

__all__ = [
    "accuracy_score",
    "classification_report",
    "f1_score",
    "performance_measure",
    "precision_score",
    "recall_score",
    "sequence_labeling",
    "v1",
]
