"""Runs one system over one source and scores it, a chunk of sentences at a time."""

from __future__ import annotations

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from spanscore.analysis.intervals import bootstrap
from spanscore.annotation.corpus import Corpus, rechunk
from spanscore.corpora.source import Source
from spanscore.corpora.user_data import file_checksums
from spanscore.errors import IncompleteRunError, collecting, counted, notices, setting
from spanscore.generated.policy import Policy
from spanscore.generated.replies import token_counts
from spanscore.protocols.evaluation import Evaluation
from spanscore.protocols.fields import sliced_by
from spanscore.protocols.predictions import Raw, RawReader
from spanscore.protocols.settings import ScoringSettings
from spanscore.runner.predicting import predict_missing
from spanscore.runner.progress import progress_bar
from spanscore.runner.settings import RunSettings
from spanscore.runner.survey import Survey, survey
from spanscore.runner.trained_on import was_trained_on
from spanscore.runs.folder import RunFolder, digest_of, mixed_inputs, package_versions
from spanscore.runs.journal import Journal
from spanscore.runs.leaks import may_have_seen_references
from spanscore.runs.record import BenchmarkCell, DataRecord, Json, RunRecord, without_commit
from spanscore.runs.rescoring import rescore
from spanscore.runs.rows import reference_probabilities
from spanscore.runs.run import Run
from spanscore.runs.type_matching import TypeMatch
from spanscore.scoring.doubts import noting, warn_of_unmatched
from spanscore.scoring.options import Options
from spanscore.systems.predictor import Predictor, Setup, Task
from spanscore.systems.processes import Processes

_CHUNK_SENTENCES = 4096


@dataclass
class Runner:
    """One system on one source. `training` and `cell` are added to the run record.

    `seen` holds the mentions of the training data. `out` is the folder that the user named.
    """

    source: Source
    settings: RunSettings
    folder: RunFolder | None
    examples: Callable[[], Corpus]
    processes: Processes = field(default_factory=Processes)
    seen: frozenset[str] | None = None
    out: Path | None = None
    training: Json | None = None
    cell: BenchmarkCell | None = None
    doubts: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._scoring, self._sampling = self.settings.scoring, self.settings.sampling
        self._protocol = self._scoring.choice.for_source(self.source)
        self._overwrite = self.settings.overwrite
        self._of_scoring: list[str] = []  # doubts that rescoring finds again by itself

    def check(self, keep_finished: bool = False) -> None:
        if self.folder and not (keep_finished and self.folder.is_finished):
            self.processes.from_main(partial(self.folder.check_free, self._overwrite))
        with collecting(self.doubts):
            if self.settings.train is not None:
                self.seen = frozenset(self.examples().mention_texts())
            self._survey  # noqa: B018

    def run(self, predictor: Predictor) -> Run:
        with collecting(self.doubts):
            size, digest, task = self._survey
            setup = predictor.prepare(task)
        model = {"name": predictor.name, **setup.details}
        identity = json.loads(
            json.dumps({"model": model, "text": digest, "data": self.source.name})
        )
        policy = self._policy(task, setup, predictor)
        match = None if setup.types is None else self._match_types(setup.types, setup)
        with ExitStack() as stack:
            folder = self.folder or RunFolder(
                Path(stack.enter_context(tempfile.TemporaryDirectory()))
            )
            is_done = self.processes.gather(folder.is_finished and not folder.is_interrupted)[0]
            if is_done and not self._overwrite:
                return self.processes.from_main(lambda: self._already_finished(folder, model))
            journals: list[Journal] = []

            def begin() -> None:
                restart = self._overwrite and not predictor.is_identified
                writing = folder.writing(identity, self._overwrite, restart, task.raw_text)
                path = stack.enter_context(writing)
                journals.append(stack.enter_context(closing(Journal(path, size))))

            self.processes.from_main(begin)
            with collecting(self.doubts):
                self._predict(predictor, journals)
            return self.processes.from_main(
                lambda: self._finish(folder, journals[0], model, setup, policy, match)
            )

    def _policy(self, task: Task, setup: Setup, predictor: Predictor) -> Policy | None:
        given = self._scoring.policy
        if predictor.takes_names:
            given = given.without("type_names")
        elif given.type_names:  # only those that the model was told
            used = tuple(pair for pair in task.names.items() if pair[0] != pair[1])
            given = given.stating(type_names=used)
        own = Policy(task.output_format, known_types=task.types) if setup.output_format else None
        return given.over_outputs(own, predictor.name)

    @cached_property
    def _survey(self) -> Survey:
        options = self._options({}, None)
        return survey(self.source, self.settings, self._protocol, options, self.examples)

    def _given_options(self, mapping: Mapping[str, str | None], setup: Setup | None) -> Options:
        given = self._scoring.options.without("labels")  # both sides have their names by now
        given = given.renaming({**mapping, **given.own_renames})
        given = given.unless_stated(scheme_references=self.source.scheme)
        return given.stating(scheme=setup.scheme, suffix=False) if setup and setup.scheme else given

    def _options(self, mapping: Mapping[str, str | None], setup: Setup | None) -> Options:
        return self._protocol.options(self._given_options(mapping, setup))

    def _match_types(self, types: Sequence[str], setup: Setup) -> TypeMatch:
        overrides = self._scoring.options.own_renames
        match = TypeMatch.find(
            types, self._survey.task.types, self.source, self._options({}, setup), overrides
        )
        if self.processes.is_main:
            with collecting(self._of_scoring):
                warn_of_unmatched(self.source.name, match.only_model, match.only_data)
        return match

    def _predict(self, predictor: Predictor, journals: list[Journal]) -> None:
        """Only the main process has a journal."""
        size, done = self._survey.size, sum(journal.done for journal in journals)
        if done:
            notices.info(f"{self.source.name}: resuming after {counted(done, 'sentence')}.")
        shown = self.settings.progress and self.processes.is_main
        chunks = rechunk(self.source.read(), _CHUNK_SENTENCES)
        with progress_bar(self.source.name, size, done, shown) as advance:
            try:
                predict_missing(predictor, chunks, journals, self.processes, advance)
            except IncompleteRunError as error:
                advice = f"Pass {setting('out')} to keep the answers."
                if self.folder:
                    out = setting("out", str(self.out or self.folder.path))
                    advice = f"Repeat it with {out} to ask only for the rest."
                raise IncompleteRunError(
                    f"{error} The run is incomplete and has no score. {advice}"
                ) from None

    def _finish(
        self,
        folder: RunFolder,
        journal: Journal,
        model: Mapping[str, Any],
        setup: Setup,
        policy: Policy | None,
        match: TypeMatch | None,
    ) -> Run:
        usage: Counter[str] = Counter()

        def chunks() -> Iterator[tuple[Corpus, Sequence[Raw]]]:
            first = 0
            usage.clear()
            for chunk in rechunk(self.source.read(), _CHUNK_SENTENCES):
                raws = journal.read(first, first + len(chunk))
                for raw in raws if policy else ():
                    usage.update(
                        token_counts(raw["usage"]), truncated_outputs=int(raw["truncated"])
                    )
                yield chunk, raws
                first += len(chunk)

        mentions, sampling = self.seen, self._sampling
        keep_text = self.folder is None or mentions is not None
        reader = RawReader(self._protocol, self._options({}, setup), policy)
        held = None if self.folder else list(chunks())  # the journal goes with its scratch folder
        evaluation = reader.evaluate(held or chunks(), keep_text)
        if match is None and policy is None:
            match = self._match_types(sorted(evaluation.as_written()[1].used_types()), setup)
        mapping = match.mapping if match else {}
        with collecting(self._of_scoring):
            evaluation = replace(evaluation, options=self._options(mapping, setup)).checked()
        doubts = list(dict.fromkeys((*self.source.doubts, *self.doubts)))
        scores = noting(evaluation.scores, doubts + self._of_scoring)
        scores = sliced_by(self._scoring.by, scores, evaluation.gold)
        record = RunRecord(
            model["name"],
            {key: value for key, value in model.items() if key != "name"},
            DataRecord.from_dict(
                {**self.source.to_record(), "sha256": file_checksums(self.source)}
            ),
            sentences=self._survey.size,
            input="text" if self._survey.task.raw_text else "tokens",
            scoring=self._protocol.as_choice(),
            options=self._given_options(mapping, setup),
            policy=policy,
            type_mapping=dict(match.mapping if match else evaluation.options.prediction_map),
            unmatched_types=match.unmatched if match else None,
            shared_types=match.shared_score(evaluation) if match else None,
            seen=None if mentions is None else _seen_scores(evaluation, mentions),
            usage=dict(usage) or None,
            doubts=doubts,
            seed=sampling.seed,
            inputs=self._inputs(model),
            training=self.training,
            trained_on_data=was_trained_on(model["name"], self.source),
            cell=self.cell,
            packages=package_versions(),
        ).to_dict()
        documents = evaluation.gold.documents
        if self.folder is None:
            in_memory = partial(replace, evaluation) if self.processes.count == 1 else None
            probabilities = None
            if held and in_memory and "labels" in model:
                probabilities = partial(reference_probabilities, held, evaluation, model["labels"])
            return Run(scores, record, None, {}, documents, in_memory, mentions, probabilities)
        result = scores.to_dict()
        if sampling.resamples:
            intervals = bootstrap(scores, sampling.resamples, sampling.seed, documents, True)
            result["intervals"] = intervals.to_dict()
        folder.write(chunks(), evaluation, {**result, "run": record}, mentions)
        load = partial(_stored, folder)
        return Run(scores, record, folder.path, {}, documents, load, mentions, folder.probabilities)

    def _inputs(self, model: Mapping[str, Any]) -> str:
        """A digest of everything that decides the result."""
        data = self.source.to_record(), file_checksums(self.source)
        options = self._options({}, None).to_dict(), self._protocol.as_choice().stated_values()
        rest = self._scoring.policy.stated_values(), sorted(self.seen or ())
        return digest_of([model, data, options, rest])

    def _already_finished(self, folder: RunFolder, model: Mapping[str, Any]) -> Run:
        if folder.record().inputs not in (self._inputs(model), self._inputs(without_commit(model))):
            raise folder.taken()
        if self._survey.task.raw_text and may_have_seen_references(folder):
            raise mixed_inputs(folder.path)
        notices.info(f"{self.source.name}: already finished in {folder.path}.")
        return rescore(folder, ScoringSettings(by=self._scoring.by))


def _seen_scores(evaluation: Evaluation, mentions: frozenset[str]) -> dict[str, float | None]:
    errors = evaluation.errors(mentions)
    return {"coverage": errors.coverage} | {
        f"{n}_f1": p.f1 for n, p in errors.slices["seen"].items()
    }


def _stored(folder: RunFolder) -> Evaluation:
    with collecting(apart=True):  # the run has warned already
        return rescore(folder, keep_text=True)._evaluation
