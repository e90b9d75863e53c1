"""The settings for scoring predictions that already exist."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from spanscore.corpora.catalogue import second_dataset
from spanscore.corpora.request import DATASET, DataRequest
from spanscore.formats.reading import PredictionReading, ReadOptions
from spanscore.protocols.settings import SCORING, ScoringSettings
from spanscore.settings import DATA, Settings, option


def train_option() -> Any:
    return option(None, DATA, "Training data, for seen and unseen scores and prompt examples.")


@dataclass(frozen=True)
class ScoreSettings(Settings):
    TITLE = "Analysis"

    train: Any = train_option()
    data: DataRequest = DataRequest()
    predictions: PredictionReading = PredictionReading()
    scoring: ScoringSettings = ScoringSettings()

    @cached_property
    def training_mentions(self) -> frozenset[str] | None:
        if self.train is None:
            return None
        return frozenset(second_dataset(self.train, self.data).training_corpus().mention_texts())


INPUTS = (*SCORING[:2], *DATASET, ReadOptions.group(), PredictionReading.group(), *SCORING[2:])
