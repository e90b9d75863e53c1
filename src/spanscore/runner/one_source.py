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
from spanscore.evaluation.evaluation import Evaluation, evaluate
from spanscore.evaluation.plan import Plan, ScoringSettings, resolve
from spanscore.evaluation.predictions import load_predictions
from spanscore.evaluation.stored import may_have_seen_references, rescore
from spanscore.evaluation.type_matching import TypeMatch
from spanscore.generated.policy import Policy
from spanscore.generated.replies import Reply, token_counts
from spanscore.runner.predicting import predict_missing
from spanscore.runner.progress import progress_bar
from spanscore.runner.settings import RunSettings
from spanscore.runner.survey import Survey, survey
from spanscore.runner.trained_on import was_trained_on
from spanscore.runs.folder import RunFolder, digest_of, mixed_inputs, package_versions
from spanscore.runs.journal import Journal
from spanscore.runs.predictions import Prediction, TokenSpans, from_row
from spanscore.runs.record import BenchmarkCell, DataRecord, Json, RunRecord, without_commit
from spanscore.runs.rows import reference_probabilities
from spanscore.runs.run import Run, new_run
from spanscore.scoring.doubts import warn_of_unmatched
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
        self._plan = resolve(self._scoring, dataset=self.source).for_model(self.source.scheme)
        self._overwrite = self.settings.overwrite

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
        plan = replace(self._plan.with_scheme(setup.scheme), policy=policy or Policy())
        match = None if setup.types is None else self._match_types(setup.types, plan)
        if match and self.processes.is_main:  # now, and not after a long run
            warn_of_unmatched(self.source.name, match.only_model, match.only_data)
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
                lambda: self._finish(folder, journals[0], model, plan, match)
            )

    def _policy(self, task: Task, setup: Setup, predictor: Predictor) -> Policy | None:
        given = self._scoring.policy
        if predictor.takes_names:
            given = given.without("type_names")
        elif given.type_names:  # only those that the model was told
            used = tuple(pair for pair in task.names.items() if pair[0] != pair[1])
            given = given.stating(type_names=used)
        asked = Policy(task.output_format, known_types=task.types) if setup.output_format else None
        return given.over_outputs(asked, predictor.name)

    @cached_property
    def _survey(self) -> Survey:
        return survey(self.source, self.settings, self._plan, self.examples)

    def _match_types(self, types: Sequence[str], plan: Plan) -> TypeMatch:
        is_core = self.source.options.ontology == "core"
        return TypeMatch.find(types, self._survey.task.types, plan, is_core)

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
        plan: Plan,
        match: TypeMatch | None,
    ) -> Run:
        # Without a folder, the journal goes with its scratch folder.
        held = None if self.folder else list(self._predicted(journal))
        paired = load_predictions(held or self._predicted(journal))
        replies = [r for part in paired.predictions if part.answers for r in part.answers.replies]
        if match is None and not replies:
            predicted = Evaluation.of(paired, plan.protocol, plan.options).as_written()[1]
            match = self._match_types(sorted(predicted.used_types()), plan)
        plan = match.applied_to(plan, self.source.name) if match else plan
        doubts = list(dict.fromkeys((*self.source.doubts, *self.doubts)))
        evaluation, mentions = evaluate(paired, plan, doubts), self.seen
        record = RunRecord(
            model["name"],
            {key: value for key, value in model.items() if key != "name"},
            DataRecord.from_dict(
                {**self.source.to_record(), "sha256": file_checksums(self.source)}
            ),
            sentences=self._survey.size,
            input="text" if self._survey.task.raw_text else "tokens",
            scoring=plan.protocol.as_choice(),
            options=plan.given,
            policy=plan.policy if replies else None,
            type_mapping=dict(match.mapping if match else evaluation.options.prediction_map),
            unmatched_types=match.unmatched if match else None,
            shared_types=match.shared_score(evaluation) if match else None,
            seen=None if mentions is None else _seen_scores(evaluation, mentions),
            usage=_usage(replies),
            doubts=doubts,
            seed=self._sampling.seed,
            inputs=self._inputs(model),
            training=self.training,
            trained_on_data=was_trained_on(model["name"], self.source),
            cell=self.cell,
            packages=package_versions(),
        ).to_dict()
        if held is not None:
            probabilities = None
            if "labels" in model:
                labels = model["labels"]
                probabilities = partial(reference_probabilities, held, replace(evaluation), labels)
            return new_run(evaluation, record, None, mentions, probabilities)
        result, sampling = evaluation.scores.to_dict(), self._sampling
        if sampling.resamples:
            intervals = bootstrap(evaluation.scores, sampling.resamples, sampling.seed, None, True)
            result["intervals"] = intervals.to_dict()
        folder.write(self._predicted(journal), evaluation, {**result, "run": record}, mentions)
        return new_run(evaluation, record, folder.path, mentions, folder.probabilities)

    def _predicted(self, journal: Journal) -> Iterator[tuple[Corpus, Sequence[Prediction]]]:
        first = 0
        for chunk in rechunk(self.source.read(), _CHUNK_SENTENCES):
            rows = journal.read(first, first + len(chunk))
            yield chunk, [from_row(row, "The run's journal") or TokenSpans() for row in rows]
            first += len(chunk)

    def _inputs(self, model: Mapping[str, Any]) -> str:
        """A digest of everything that decides the result."""
        data = self.source.to_record(), file_checksums(self.source)
        options = self._plan.options.to_dict(), self._plan.protocol.as_choice().stated_values()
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


def _usage(replies: Sequence[Reply]) -> dict[str, int] | None:
    usage: Counter[str] = Counter()
    for reply in replies:
        usage.update(token_counts(reply.usage), truncated_outputs=int(reply.truncated))
    return dict(usage) or None
