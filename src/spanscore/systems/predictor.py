"""What the runner needs from a system, and what it tells the system about the task."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.runs.predictions import Failure, Prediction
from spanscore.scoring.options import Threshold
from spanscore.tagging.inputs import Sentences


@dataclass(frozen=True)
class Task:
    """A prompt draws its examples from `training` with `seed`, and asks for `output_format`.

    With `raw_text`, each sentence is a `RawText`, and `unspaced` says what script most are in.
    """

    types: tuple[str, ...]
    per_character: bool
    training: Callable[[], Corpus]
    seed: int = 0
    output_format: str = "markup"
    # The types to ask a system for, each with what it is called there.
    names: Mapping[str, str] = field(default_factory=dict)
    threshold: Threshold | None = None
    raw_text: bool = False
    unspaced: bool = False
    all_aggregations: bool = False  # on tokens too, where they take extra work
    covers_gaps: bool = False  # as the references' were covered

    @property
    def separator(self) -> str:
        return "" if self.per_character else " "


@dataclass(frozen=True)
class Setup:
    """What a predictor will do for one task.

    `details` are recorded, and a run resumes only if they are equal. `types` are the ones that it
    can predict, if it knows them. A system that writes text gives its `output_format`.
    """

    details: dict[str, Any] = field(default_factory=dict)
    types: tuple[str, ...] | None = None
    scheme: str | None = None
    output_format: str | None = None


class Predictor:
    name: str
    # Whether equal `Setup.details` prove that two predictors are the same system.
    is_identified = True
    # Whether it is told the types' names, although it writes no text.
    takes_names = False
    # Whether it gives spans, but never one with a gap.
    lacks_gaps = False
    # What it runs on, in words. That is no part of its identity.
    hardware: str | None = None

    def prepare(self, task: Task) -> Setup:
        raise NotImplementedError

    def predict(self, sentences: Sentences) -> Iterator[tuple[int, Prediction | Failure]]:
        """Each sentence's position with its prediction, in any order."""
        raise NotImplementedError
