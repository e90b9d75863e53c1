"""Runs one system over one source and scores it, a chunk of sentences at a time."""

from __future__ import annotations

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from spanscore.analysis.cost import Cost
from spanscore.analysis.intervals import bootstrap
from spanscore.analysis.overlap import sentence_hashes, warn_of_overlap
from spanscore.annotation.corpus import Corpus, Sentence, rechunk
from spanscore.corpora.source import Source
from spanscore.corpora.user_data import file_checksums
from spanscore.errors import IncompleteRunError, collecting, counted, notices, setting, warn
from spanscore.evaluation.checks import warn_of_reach
from spanscore.evaluation.evaluation import Evaluation, evaluate
from spanscore.evaluation.plan import Plan, ScoringSettings, resolve
from spanscore.evaluation.predictions import load_predictions
from spanscore.evaluation.sides import reference_mentions
from spanscore.evaluation.stored import may_have_seen_references, rescore
from spanscore.evaluation.type_matching import TypeMatch
from spanscore.formats.records.json_values import read_json_object
from spanscore.formats.replacing import has_keys
from spanscore.generated.policy import Policy
from spanscore.generated.replies import Reply, token_counts
from spanscore.runner.predicting import Predicting, probe
from spanscore.runner.progress import progress_bar
from spanscore.runner.settings import RunSettings
from spanscore.runner.survey import Survey, survey
from spanscore.runs.folder import RunFolder, digest_of, mixed_inputs, package_versions
from spanscore.runs.journal import Journal
from spanscore.runs.predictions import Prediction, TokenSpans, TokenTags, from_row
from spanscore.runs.record import BenchmarkCell, DataRecord, Json, RunRecord, without_commit
from spanscore.runs.rows import reference_probabilities
from spanscore.runs.run import Run, at_price, holding_counts, new_run
from spanscore.scoring.doubts import warn_of_unmatched
from spanscore.systems.predictor import Predictor, Setup, Task
from spanscore.systems.processes import Processes

Chunk = tuple[Corpus, Sequence[Prediction]]

_CHUNK_SENTENCES = 4096
TRAINING_RECORD = "training.json"


@dataclass
class Runner:
    """One system on one source. `training` and `cell` are added to the run record.

    `seen` holds the mentions of the training data. `out` is the folder that the user named.
    A function's types are those that it predicts, here or in `predicted_before`.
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
    predicted_before: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        self._scoring, self._sampling = self.settings.scoring, self.settings.sampling
        self._plan = resolve(self._scoring, dataset=self.source).for_model(self.source.scheme)
        self._overwrite = self.settings.overwrite

    @property
    def types(self) -> tuple[str, ...]:
        return self._survey.task.types

    def references(self) -> list[Sentence]:
        """The sentences, with their mentions as this run decodes them."""
        whole = self.source.whole()
        return whole.sentences(reference_mentions(whole, self._plan.protocol, self._plan.options))

    def check(self, keep_finished: bool = False) -> None:
        """Whatever can be found wrong before the model loads."""
        if folder := self.folder:
            is_kept = self.processes.from_main(lambda: keep_finished and folder.is_finished)
            if not is_kept:
                self.processes.from_main(partial(folder.check_free, self._overwrite))
        with collecting(self.doubts):
            self._survey  # noqa: B018
            if self.settings.train is not None:
                training = self.examples()
                self.seen = frozenset(training.mention_texts())
                tested = sentence_hashes(
                    row for part in self.source.read() for row in part.tokens()
                )
                warn_of_overlap(self.source.name, tested, sentence_hashes(training.tokens()))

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
        if self.processes.count > 1:
            self._require_same_job(predictor, identity["model"], plan)
        with ExitStack() as stack:
            folder = self.folder or RunFolder(
                Path(stack.enter_context(tempfile.TemporaryDirectory()))
            )
            is_done = self.processes.gather(folder.is_finished and not folder.is_interrupted)[0]
            if is_done and not self._overwrite:
                return self.processes.from_main(lambda: self._already_finished(folder, model))
            journals: list[Journal] = []  # only the main process has one
            job = self.processes.gather(digest_of(identity))[0]

            def begin() -> None:
                restart = self._overwrite and not predictor.is_identified
                writing = folder.writing(identity, self._overwrite, restart, task.raw_text)
                path = stack.enter_context(writing)
                journals.append(stack.enter_context(closing(Journal(path, size))))
                journals[0].take_in(job)

            self.processes.from_main(begin)
            with collecting(self.doubts):
                self._predict(predictor, next(iter(journals), None), job)
            return self.processes.from_main(
                lambda: self._finish(folder, journals[0], model, plan, match, predictor)
            )

    def _require_same_job(self, predictor: Predictor, model: Json, plan: Plan) -> None:
        """Where the data and the weights lie may differ from one machine to the next."""
        references = [digest_of(chunk.spans.rows()) for chunk in self.source.read()]
        self.processes.require_same(
            {
                "the data's text": self._survey.digest,
                "the references": digest_of(references),
                "model": {**model, "name": None} if "weights" in model else model,
                "option": {**plan.options.to_dict(), **plan.protocol.as_choice().stated_values()},
            }
        )
        if not predictor.is_identified:
            first = next(rechunk(self.source.read(), _CHUNK_SENTENCES))
            self.processes.require_same(probe(predictor, first))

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
        with collecting(self.doubts):
            return survey(self.source, self.settings, self._plan, self.examples)

    def _match_types(self, types: Sequence[str], plan: Plan) -> TypeMatch:
        is_core = self.source.options.ontology == "core"
        return TypeMatch.find(types, self._survey.task.types, plan, is_core)

    def _predict(self, predictor: Predictor, journal: Journal | None, job: str) -> None:
        size, done = self._survey.size, journal.done if journal else 0
        if done:
            notices.info(f"{self.source.name}: resuming after {counted(done, 'sentence')}.")
        shown = self.settings.progress and self.processes.is_main
        chunks = rechunk(self.source.read(), _CHUNK_SENTENCES)
        with progress_bar(self.source.name, size, done, shown) as advance:
            try:
                Predicting(predictor, self.processes, journal, job, advance).fill(chunks, size)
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
        predictor: Predictor,
    ) -> Run:
        # Without a folder, the journal goes with its scratch folder.
        held = None if self.folder else list(self._predicted(journal))
        chunks: Iterable[Chunk] = held or self._predicted(journal)
        if held is None and self.seen is None and not plan.needs_text:
            chunks = map(_without_needless_text, chunks)
        paired = load_predictions(chunks)
        replies = [r for part in paired.predictions if part.answers for r in part.answers.replies]
        if match is None and not replies:
            predicted = Evaluation.of(paired, plan.protocol, plan.options).as_written()[1]
            match = self._match_types(sorted(predicted.used_types() | self.predicted_before), plan)
        plan = match.applied_to(plan, self.source.name) if match else plan
        usage, price = _usage(replies), self.settings.pricing.price
        with collecting(self.doubts):
            _check_usage(replies, is_priced=bool(price))
        if predictor.lacks_gaps and (is_gapped := paired.references.spans.is_discontinuous()).any():
            with collecting(self.doubts):
                warn_of_reach(int(is_gapped.sum()), len(is_gapped), "Its spans")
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
            usage=usage,
            timing=_timing(journal, predictor.hardware, self.processes.count),
            price=price and list(price),
            doubts=doubts,
            seed=self._sampling.seed,
            inputs=self._inputs(model),
            training=self.training,
            trained_on_data=_was_trained_on(model["name"], self.source),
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
            intervals = bootstrap(evaluation.scores, sampling, main_only=True)
            result["intervals"] = intervals.to_dict()
        folder.write(self._predicted(journal), evaluation, {**result, "run": record}, mentions)
        run = new_run(evaluation, record, folder.path, mentions, folder.probabilities)
        return holding_counts(run, partial(rescore, folder))

    def _predicted(self, journal: Journal) -> Iterator[Chunk]:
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
        run = rescore(folder, ScoringSettings(by=self._scoring.by))
        return at_price([run], self.settings.pricing.price)[0]


def _without_needless_text(chunk: Chunk) -> Chunk:
    """Predictions on a text and generated answers need it to find their places."""
    sentences, predictions = chunk
    is_on_tokens = all(isinstance(each, (TokenTags, TokenSpans)) for each in predictions)
    return sentences.without_text() if is_on_tokens else sentences, predictions


def _seen_scores(evaluation: Evaluation, mentions: frozenset[str]) -> dict[str, float | None]:
    errors = evaluation.errors(mentions)
    return {"coverage": errors.coverage} | {
        f"{n}_f1": p.f1 for n, p in errors.slices["seen"].items()
    }


def _timing(journal: Journal, hardware: str | None, processes: int) -> dict[str, Any]:
    """Over all parts of a run that was resumed."""
    cost = Cost(datetime.now(timezone.utc).isoformat(timespec="seconds"), hardware, processes)
    if seconds := round(journal.seconds, 7):
        cost = replace(cost, seconds=seconds, sentences_per_second=journal.timed / seconds)
    if journal.latencies:
        median, high = np.percentile(journal.latencies, (50, 95)).tolist()
        cost = replace(cost, latency_median=median, latency_p95=high)
    return cost.to_dict()


def _check_usage(replies: Sequence[Reply], is_priced: bool) -> None:
    answered = [token_counts(reply.usage) for reply in replies if reply.refusal is None]
    uncounted = sum(not any(counts.values()) for counts in answered)
    if 0 < uncounted < len(answered):
        warn(
            f"The server counted no tokens for {uncounted:,} of {len(answered):,} answers, so the "
            "tokens and any cost are too low."
        )
    elif is_priced and uncounted == len(answered):
        warn(f"The server counted no tokens, so {setting('price')} gives no cost.")


def _usage(replies: Sequence[Reply]) -> dict[str, int] | None:
    usage: Counter[str] = Counter()
    for reply in replies:
        usage.update(token_counts(reply.usage), truncated_outputs=int(reply.truncated))
    return dict(usage) or None


def _was_trained_on(model: str, source: Source) -> bool | None:
    """`None` where nothing is known about the model's training."""
    path = Path(model, TRAINING_RECORD)
    if not has_keys(path, "recipe", "data"):
        return None
    if not isinstance(data := read_json_object(path)["data"], Mapping):
        return None
    if None not in (data.get("split"), source.split) and data.get("split") != source.split:
        return False  # one file can hold several splits
    if (trained := data.get("sha256")) and (tested := file_checksums(source)):
        return not set(tested.values()).isdisjoint(trained.values())
    return (data.get("name"), data.get("split")) == (source.name, source.split)
