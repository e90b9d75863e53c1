"""The settings of one run, which training and benchmarks share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from spanscore.analysis.cost import Pricing
from spanscore.analysis.resampling import Sampling
from spanscore.corpora.request import DATASET, DataRequest
from spanscore.evaluation.inputs import train_option
from spanscore.evaluation.plan import SCORING, ScoringSettings
from spanscore.formats.reading import OFFSETS, ReadOptions
from spanscore.scoring.options import LABELS, Labels, Options
from spanscore.settings import SWITCH, Settings, option
from spanscore.systems.settings import LANGUAGE_MODEL, MODEL, SystemSettings


@dataclass(frozen=True)
class RunSettings(Settings):
    overwrite: bool = option(False, SWITCH, "Replace what an earlier run wrote to the folder.")
    progress: bool = option(False, SWITCH, "Show a progress bar.")
    distributed: bool = option(
        True,
        SWITCH._replace(form="ON|OFF"),
        "Share the work with the other processes of torchrun. Otherwise this one runs alone.",
    )
    train: Any = train_option()
    data_labels: Labels | None = option(None, LABELS, "Names for the data's ids, if it has none.")
    data_offsets: str | None = option(
        None, OFFSETS, "What the data's spans count, where offsets is about a function's."
    )
    all_aggregations: bool = option(
        False, SWITCH, "Also keep what a tagger's other aggregations predict, for conventions()."
    )
    data: DataRequest = DataRequest()
    system: SystemSettings = SystemSettings()
    scoring: ScoringSettings = ScoringSettings()
    sampling: Sampling = Sampling()
    pricing: Pricing = Pricing()

    def with_seed(self, seed: int) -> RunSettings:
        return replace(self, sampling=self.sampling.stating(seed=seed))

    def for_model(self, is_function: bool = False) -> RunSettings:
        """Here `labels`, and a function's `offsets`, are about the model and not the data."""
        if not self.system.is_prompted:
            self.pricing.refuse(["price"], "only a language model has tokens to pay for")
        reading, system = (
            replace(self.data.reading, labels=self.data_labels, keeps_fields=True),
            self.system,
        )
        if is_function:
            reading, system = reading.without("offsets"), replace(system, offsets=reading.offsets)
            reading = replace(reading, offsets_option="data_offsets")
        if self.data_offsets:
            reading = reading.stating(offsets=self.data_offsets)
        return replace(self, data=replace(self.data, reading=reading), system=system)


# In the order of the help. Where a name recurs, the first holds.
RUN = (
    *MODEL,
    Options.group()
    .explained("labels", "The model's label names in id order, if it has only LABEL_n.")
    .titled("Model"),
    *LANGUAGE_MODEL,
    Pricing.group(),
    *DATASET,
    ReadOptions.group(),
    RunSettings.group().only("data_labels").titled("Files"),
    *(group.without("known_types") for group in SCORING),
)
