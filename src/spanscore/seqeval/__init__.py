"""seqeval's functions and classes on our engine. docs/guides/seqeval.md lists what differs."""

from spanscore.seqeval import metrics, reporters, scheme
from spanscore.seqeval.metrics import (
    accuracy_score,
    classification_report,
    f1_score,
    performance_measure,
    precision_score,
    recall_score,
)
from spanscore.seqeval.scheme import BILOU, IOB1, IOB2, IOBES, IOE1, IOE2

__all__ = [
    "BILOU",
    "IOB1",
    "IOB2",
    "IOBES",
    "IOE1",
    "IOE2",
    "accuracy_score",
    "classification_report",
    "f1_score",
    "metrics",
    "performance_measure",
    "precision_score",
    "recall_score",
    "reporters",
    "scheme",
]
