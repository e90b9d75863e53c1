"""Evaluate named entity recognition: exact scores, how they were made, and how sure they are."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from spanscore._version import __version__

if TYPE_CHECKING:
    from spanscore import data, seqeval
    from spanscore.analysis.agreement import Agreement
    from spanscore.analysis.audit import Audit
    from spanscore.analysis.calibration import Calibration
    from spanscore.analysis.comparison import Comparison
    from spanscore.analysis.cost import Cost
    from spanscore.analysis.error_analysis import ErrorAnalysis
    from spanscore.analysis.gates import Gate
    from spanscore.analysis.intervals import Intervals, confidence_intervals
    from spanscore.analysis.redaction import Redaction
    from spanscore.analysis.seeds import summarize_seeds
    from spanscore.annotation.spans import Span
    from spanscore.api.agreeing import agreement
    from spanscore.api.auditing import audit
    from spanscore.api.comparing import compare
    from spanscore.api.files import load_run, score_files
    from spanscore.api.frames import score_frame
    from spanscore.api.judging import gate, redaction
    from spanscore.api.lists import analyze_errors, calibration, score, score_generated, score_spans
    from spanscore.api.models import robustness, run
    from spanscore.api.reporting import write_report
    from spanscore.api.train_and_test import familiarity
    from spanscore.api.training import benchmark, train
    from spanscore.errors import IncompleteRunError, InputError, SpanscoreWarning
    from spanscore.hf.loading import load_dataset, load_metric, metric_path
    from spanscore.hf.trainer_data import encode_dataset
    from spanscore.hf.trainer_hook import argmax_logits, compute_metrics
    from spanscore.runs.robustness import ChangeResult, Robustness
    from spanscore.runs.run import Run
    from spanscore.scoring.scores import Score, Scores
    from spanscore.training.model_folder import TrainedModel

__all__ = [
    "Agreement",
    "Audit",
    "Calibration",
    "ChangeResult",
    "Comparison",
    "Cost",
    "ErrorAnalysis",
    "Gate",
    "IncompleteRunError",
    "InputError",
    "Intervals",
    "Redaction",
    "Robustness",
    "Run",
    "Score",
    "Scores",
    "Span",
    "SpanscoreWarning",
    "TrainedModel",
    "__version__",
    "agreement",
    "analyze_errors",
    "argmax_logits",
    "audit",
    "benchmark",
    "calibration",
    "compare",
    "compute_metrics",
    "confidence_intervals",
    "data",
    "encode_dataset",
    "familiarity",
    "gate",
    "load_dataset",
    "load_metric",
    "load_run",
    "metric_path",
    "redaction",
    "robustness",
    "run",
    "score",
    "score_files",
    "score_frame",
    "score_generated",
    "score_spans",
    "seqeval",
    "summarize_seeds",
    "train",
    "write_report",
]

# Each name is imported on first use, so that a program pays only for what it calls.
_MODULES = {
    "analysis.calibration": ("Calibration",),
    "analysis.comparison": ("Comparison",),
    "analysis.intervals": ("Intervals", "confidence_intervals"),
    "analysis.error_analysis": ("ErrorAnalysis",),
    "analysis.seeds": ("summarize_seeds",),
    "errors": ("IncompleteRunError", "InputError", "SpanscoreWarning"),
    "scoring.scores": ("Score", "Scores"),
    "api.lists": ("analyze_errors", "calibration", "score", "score_generated", "score_spans"),
    "annotation.spans": ("Span",),
    "hf.loading": ("load_dataset", "load_metric", "metric_path"),
    "hf.trainer_data": ("encode_dataset",),
    "hf.trainer_hook": ("argmax_logits", "compute_metrics"),
    "api.models": ("robustness", "run"),
    "analysis.cost": ("Cost",),
    "runs.robustness": ("ChangeResult", "Robustness"),
    "api.training": ("benchmark", "train"),
    "training.model_folder": ("TrainedModel",),
    "api.train_and_test": ("familiarity",),
    "api.frames": ("score_frame",),
    "api.judging": ("gate", "redaction"),
    "analysis.gates": ("Gate",),
    "analysis.redaction": ("Redaction",),
    "api.comparing": ("compare",),
    "api.reporting": ("write_report",),
    "analysis.agreement": ("Agreement",),
    "api.agreeing": ("agreement",),
    "analysis.audit": ("Audit",),
    "api.auditing": ("audit",),
    "runs.run": ("Run",),
    "api.files": ("load_run", "score_files"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("data", "seqeval"):
            return importlib.import_module(f"spanscore.{name}")
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"spanscore.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'spanscore' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
