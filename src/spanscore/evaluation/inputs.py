"""From the data, files and folders that a user names to scored runs."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from spanscore.analysis.cost import Pricing
from spanscore.annotation.corpus import Corpus
from spanscore.corpora.catalogue import find_sources, is_catalogued, second_dataset
from spanscore.corpora.request import DATASET, DataRequest
from spanscore.corpora.source import Source
from spanscore.errors import (
    InputError,
    collecting,
    counted,
    listing,
    notices,
    quoted,
    setting,
    silence,
    warn,
)
from spanscore.evaluation.evaluation import evaluate
from spanscore.evaluation.files import load_file, load_references, pair_under
from spanscore.evaluation.plan import SCORING, Plan, ScoringSettings, agreeing, resolve
from spanscore.evaluation.sides import reference_mentions
from spanscore.evaluation.stored import folder_of, load_folder, rescore, warn_if_read_otherwise
from spanscore.formats.files import read
from spanscore.formats.folders import is_glob
from spanscore.formats.infer.copied_gold import check_perfect_score
from spanscore.formats.infer.planning import complete, without_unused
from spanscore.formats.infer.sides import plan_both_sides, recognise_predictions
from spanscore.formats.plan import References
from spanscore.formats.reading import PredictionReading, ReadOptions
from spanscore.generated.policy import Policy
from spanscore.inputs import sparing_inputs
from spanscore.runs.folder import RunFolder, StoredRun, find_runs, warn_if_unfinished
from spanscore.runs.record import DataRecord, RunRecord
from spanscore.runs.run import Run, at_price, evaluation_of, holding_counts, new_run, read_with
from spanscore.scoring.doubts import noting
from spanscore.settings import DATA, Settings, option


def train_option() -> Any:
    return option(None, DATA, "Training data, for seen and unseen scores and prompt examples.")


@dataclass(frozen=True)
class ScoreSettings(Settings):
    """The settings for scoring predictions that already exist."""

    TITLE = "Analysis"

    train: Any = train_option()
    data: DataRequest = DataRequest()
    predictions: PredictionReading = PredictionReading()
    scoring: ScoringSettings = ScoringSettings()
    pricing: Pricing = Pricing()

    @cached_property
    def training(self) -> Corpus | None:
        return (
            None if self.train is None else second_dataset(self.train, self.data).training_corpus()
        )

    @cached_property
    def training_mentions(self) -> frozenset[str] | None:
        return None if self.training is None else frozenset(self.training.mention_texts())


INPUTS = (
    *SCORING[:2],
    *DATASET,
    ReadOptions.group(),
    PredictionReading.group(),
    *SCORING[2:],
    Pricing.group(),
)


class ScoredInput(NamedTuple):
    """`name` is that of the predictions as they were given, which may stand for several runs."""

    name: str
    run: Run


def is_name(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def as_name(value: object, what: str) -> str:
    """A path or a dataset's name. A `Path` is always a file, and a run stands for its folder."""
    value = folder_of(value, what) if isinstance(value, Run) else value
    if not isinstance(value, (str, os.PathLike)):
        raise InputError(
            f"{what} must be a path, a dataset's name or a run folder, not {quoted(value)}. For "
            "tags or spans in Python, use score or score_spans."
        )
    name = os.path.expanduser(value)
    return f"./{name}" if is_catalogued(name) and not isinstance(value, str) else name


def is_run_folder(name: str) -> bool:
    return not is_catalogued(name) and bool(find_runs(Path(name)))


def references_among(names: Sequence[str]) -> tuple[str | None, Sequence[str]]:
    """A command's first input is the references, unless all are runs, which hold their own."""
    return (None, names) if all(map(is_run_folder, names)) else (names[0], names[1:])


@sparing_inputs({})  # so that each run knows its files, and its report replaces none
def score_inputs(
    references: str | None,
    predictions: Sequence[str],
    settings: ScoreSettings,
    skips_unfinished: bool = False,
    must_agree: bool = False,
    may_stream: bool = False,
) -> list[ScoredInput]:
    """A run for each corpus and each of the predictions.

    Without `references`, the predictions are run folders. Without `predictions`, the references'
    file holds both sides. `must_agree` refuses runs on one dataset that recorded other options.
    With `may_stream`, a run on many shards holds only counts until its sentences are asked for.
    """
    if references is None:
        return _completed(_rescored(predictions, settings, skips_unfinished), settings)
    if not is_catalogued(references) and RunFolder(Path(references)).is_finished:
        raise InputError(
            f"{references} is a run folder, and {listing(predictions)} cannot be scored against "
            "it. With files of predictions, name DATA first."
        )
    if not predictions and (is_catalogued(references) or references.startswith("hf:")):
        local = f" For the path of that name, write ./{references}."
        raise InputError(
            f"{references} holds only references. Add the predictions: a file or a run folder."
            + local * Path(references).exists()
        )
    with _rereadable([references, *predictions]) as paths:
        scored = _Files(references, predictions, paths, settings, must_agree, may_stream).scored()
    return _completed(scored, settings)


def _completed(scored: list[ScoredInput], settings: ScoreSettings) -> list[ScoredInput]:
    """With what the user said of the inputs: how to read them, their price, the training data."""
    data, scoring = settings.data, settings.scoring
    reading = data.options, data.reading, settings.predictions, scoring.policy, scoring.choice
    runs = at_price([read_with(run, *reading) for _, run in scored], settings.pricing.price)
    if settings.training is not None:
        from spanscore.analysis.overlap import sentence_hashes, warn_of_overlap

        seen = sentence_hashes(settings.training.tokens())
        for number, run in enumerate(runs):
            with collecting() as doubts:
                warn_of_overlap(
                    run.dataset, sentence_hashes(evaluation_of(run).gold.tokens()), seen
                )
            runs[number] = replace(run, scores=noting(run.scores, doubts))
    return [ScoredInput(name, run) for (name, _), run in zip(scored, runs, strict=True)]


def short_names(paths: Sequence[str]) -> list[str]:
    """The shortest kind of name that tells the paths apart."""
    for names in ([Path(path).name or path for path in paths], list(paths)):
        if len(set(names)) == len(names):
            return names
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]


def _rescored(
    names: Sequence[str], settings: ScoreSettings, skips_unfinished: bool
) -> list[ScoredInput]:
    data = settings.data
    refused = settings.predictions.stated | (data.stated & {"split"})
    if settings.train is None:  # otherwise these say how to read the training data
        refused |= (data.stated | data.options.stated | data.reading.stated) - {"level", "limit"}
    if refused:
        raise InputError(
            f"{setting(min(refused))} does not apply to a run folder, which holds its data."
        )
    folders = []
    for name in names:
        warn_if_unfinished(Path(name))
        folders += [(name, found) for found in find_runs(Path(name)) or [RunFolder(Path(name))]]
    unfinished = [folder.path for _, folder in folders if not folder.is_finished]
    if skips_unfinished and 0 < len(unfinished) < len(folders):
        warn(f"Left out the incomplete runs {listing(unfinished)}.")
        folders = [(name, folder) for name, folder in folders if folder.is_finished]
    return [
        ScoredInput(name, rescore(folder, settings.scoring, data.limit, settings.training_mentions))
        for name, folder in folders
    ]


@dataclass
class _Files:
    """Predictions against references from elsewhere. `paths` says where each name can be read."""

    references: str
    predictions: Sequence[str]
    paths: dict[str, str]
    settings: ScoreSettings
    must_agree: bool
    may_stream: bool

    def scored(self) -> list[ScoredInput]:
        names = self.predictions or [self.references]
        for name in self.predictions:
            if not ((path := Path(self.paths[name])).exists() or is_glob(path)):
                raise InputError(f"The predictions {name} do not exist. Check the path.")
        stored = {
            name: [folder.open() for folder in folders]
            for name in self.predictions
            if (folders := find_runs(Path(name)))  # here a dataset's name can only mean a folder
        }
        sources = self._sources([run.record for runs in stored.values() for run in runs], stored)
        found: dict[int, list[ScoredInput]] = {index: [] for index in range(len(names))}
        for source in sources:
            runs = {name: _run_for(source, stored[name], name) for name in stored}
            with collecting(list(source.doubts)) as doubts:
                source = self._planned(source)
                if self.may_stream and not runs and (run := self._streamed(source, names[0])):
                    return [ScoredInput(names[0], replace(run, scores=noting(run.scores, doubts)))]
                gold = load_references(source)
                records = {name: runs[name].record if name in runs else None for name in names}
                records = dict(agreeing(self.settings.scoring, records, source, self.must_agree))
            for index, (name, label) in enumerate(zip(names, short_names(names), strict=True)):
                plan = resolve(self.settings.scoring, records[name], source)
                if name in runs:
                    run = self._scored_run(source, gold, runs[name], plan, doubts)
                else:
                    run = self._scored_file(source, gold, name, label, plan, doubts)
                found[index].append(ScoredInput(name, run))
        return [scored for of_name in found.values() for scored in of_name]

    def _sources(self, records: list[RunRecord], runs: dict[str, Any]) -> list[Source]:
        path, request = self.paths[self.references], self.settings.data
        files = [name for name in self.predictions or [self.references] if name not in runs]
        if not files:
            request = _as_recorded(request, self.references, [record.data for record in records])
        reading = replace(self._reading, keeps_fields=self.settings.scoring.by is not None)
        sources = find_sources([path], replace(request, reading=reading))
        if len(sources) > 1 and files:
            raise InputError(
                f"{self.references} stands for {len(sources)} corpora, and {files[0]} is one file. "
                f"Name one of {listing(source.name for source in sources)}."
            )
        is_saved_stream = path != self.references
        return [replace(s, name=self.references) if is_saved_stream else s for s in sources]

    def _scored_run(
        self, source: Source, gold: Corpus, stored: StoredRun, plan: Plan, noted: list[str]
    ) -> Run:
        record, allowed = stored.record, self.settings.predictions.allow_different_tokens
        with collecting(list(noted)) as doubts:
            is_cut = source.limit and source.limit < (record.sentences or 0) and not gold.ids
            predictions = load_folder(stored, source.limit if is_cut else None).predictions
            paired = pair_under(plan, gold, predictions, source.limit, allowed)
        evaluation = evaluate(paired, plan, doubts)
        with collecting() as doubts:
            warn_if_read_otherwise(stored, source, evaluation.scores)
        evaluation.scores = noting(evaluation.scores, doubts)
        data = DataRecord.from_dict(source.to_record())
        return new_run(
            evaluation,
            record.on_other_data(data).to_dict(),
            training_mentions=self.settings.training_mentions or stored.folder.training_mentions(),
        )

    def _scored_file(
        self, source: Source, gold: Corpus, name: str, label: str, plan: Plan, noted: list[str]
    ) -> Run:
        path, allowed = Path(self.paths[name]), self.settings.predictions.allow_different_tokens
        unlimited = partial(load_references, replace(source, limit=None))
        used = source.plan.options if source.plan else self._reading
        references = References(unlimited if source.limit else lambda: gold, source.plan, used)
        with collecting(list(noted)) as doubts:
            given, named = self.settings.data.reading, self.settings.predictions
            reading = recognise_predictions(path, given, named, references)
            paired, reading = load_file(source, gold, reading, plan, allowed)
        if paired.predictions[0].answers:
            plan = _with_known_types(plan, source, gold)
        evaluation = evaluate(paired, plan, doubts)
        if evaluation.scores.f1 == 1:
            with collecting() as doubts:
                check_perfect_score(reading)
            evaluation.scores = noting(evaluation.scores, doubts)
        record = RunRecord(label, data=DataRecord.from_dict(source.to_record()))
        return new_run(evaluation, record.to_dict(), None, self.settings.training_mentions)

    def _streamed(self, source: Source, name: str) -> Run | None:
        gold, settings = source.plan, self.settings
        is_whole = source.limit is None and settings.train is None
        if not (is_whole and gold and gold.parts and gold.format.name == "parquet"):
            return None
        from spanscore.evaluation.shards import can_stream, score_shards

        references = References(partial(load_references, source), gold, gold.options)
        given, named = settings.data.reading, settings.predictions
        with silence():
            reading = recognise_predictions(Path(name), given, named, references)
        if not can_stream(gold, reading, plan := resolve(settings.scoring, dataset=source)):
            return None
        try:
            scores = score_shards((gold, reading), plan, named.allow_different_tokens)
        except InputError:
            if self.predictions:  # the two sides may still pair by id across their shards
                return None
            raise
        record = RunRecord(Path(name).name, data=DataRecord.from_dict(source.to_record()))
        return holding_counts(
            Run(scores, record.to_dict()), replace(self, may_stream=False).first_run
        )

    def first_run(self) -> Run:
        return self.scored()[0].run

    @property
    def _reading(self) -> ReadOptions:
        """A dataset that is known by its name leaves all the options to the predictions."""
        return ReadOptions() if is_catalogued(self.references) else self.settings.data.reading

    def _planned(self, source: Source) -> Source:
        """With one plan for all its readings, which leaves the options that it cannot use."""
        if source.plan is None:
            return source
        reading, named = without_unused(source.plan), self.settings.predictions
        if not self.predictions:
            reading = plan_both_sides(reading, self.settings.data.reading, named)
        reading = complete(reading)
        return replace(source, chunks=partial(read, reading), plan=reading)


def _as_recorded(request: DataRequest, name: str, recorded: Sequence[DataRecord]) -> DataRequest:
    """The part of the data that all the runs were made on, unless the user asks for another."""
    first, *others = recorded
    if first.limit and "limit" not in request.stated:
        if all(other.limit == first.limit for other in others):
            notices.info(f"As the run did, this scores the first {first.limit:,} sentences.")
            request = request.stating(limit=first.limit)
    if is_catalogued(name) and all(data.corpus == name.partition("/")[0] for data in recorded):
        if all(other.split == first.split for other in others):
            request = request.unless_stated(split=first.split)
        if all(other.options == first.options for other in others):
            request = replace(request, options=request.options.over(first.options))
    return request


def _run_for(source: Source, runs: list[StoredRun], name: str) -> StoredRun:
    fitting = [run for run in runs if len(runs) == 1 or run.record.data.name == source.name]
    if len(fitting) != 1:
        raise InputError(
            f"{name} holds {counted(len(fitting), 'run')} of {source.name} among "
            f"{listing(sorted({run.record.data.name for run in runs}))}. Name one run folder."
        )
    return fitting[0]


def _with_known_types(plan: Plan, source: Source, gold: Corpus) -> Plan:
    """A file declares no types, so none is unknown unless the user asks for a policy on them."""
    if source.protocol == "none" and "unknown_types" not in plan.policy.stated:
        return plan
    types = {*source.types, *reference_mentions(gold, plan.protocol, plan.options).used_types()}
    return replace(plan, policy=plan.policy.over(Policy(known_types=tuple(sorted(types)))))


@contextmanager
def _rereadable(names: Sequence[str]) -> Iterator[dict[str, str]]:
    """Files are read more than once, so standard input and pipes are saved first."""
    paths = {name: name for name in names}
    streams = [
        name for name in paths if name == "-" or Path(name).is_fifo() or Path(name).is_char_device()
    ]
    if not streams:
        yield paths
        return
    with tempfile.TemporaryDirectory() as scratch:
        for number, name in enumerate(streams, 1):
            paths[name] = str(Path(scratch, f"stream-{number}"))
            if Path(name).is_char_device() and name != "/dev/stdin":
                raise InputError(f"{name} is a device. Give a file, or - for standard input.")
            with (
                open(paths[name], "wb") as saved,
                open(sys.stdin.fileno() if name == "-" else name, "rb") as stream,
            ):
                shutil.copyfileobj(stream, saved)
        yield paths
