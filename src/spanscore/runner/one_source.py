"""Runs one system over one source and scores it, a chunk of sentences at a time."""

from __future__ import annotations

import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from spanscore.analysis.intervals import bootstrap
from spanscore.annotation.corpus import Corpus, rechunk
from spanscore.corpora.source import Source
from spanscore.corpora.user_data import file_checksums
from spanscore.errors import IncompleteRunError, InputError, at_least, counted
from spanscore.formats.reading import notices
from spanscore.generated.output_reader import POLICY_OPTION_NAMES, Policy
from spanscore.protocols.evaluation import Evaluation, reference_mentions
from spanscore.protocols.predictions import Raw, RawReader
from spanscore.protocols.protocol import protocol_for
from spanscore.runner.progress import progress_bar
from spanscore.runner.type_matching import TypeMatch
from spanscore.runs.folder import RunFolder, digest_of, package_versions
from spanscore.runs.journal import Journal
from spanscore.runs.rescoring import Scoring, rescore
from spanscore.runs.run import Run
from spanscore.scoring.options import Options
from spanscore.systems.predictor import Predictor, Setup, Task, sentences_of
from spanscore.systems.processes import Processes

_CHUNK_SENTENCES = 4096


@dataclass
class Runner:
    """One system on one source. `extra` is added to the run record."""

    source: Source
    scoring: Scoring
    folder: RunFolder | None
    training: Callable[[], Corpus]
    processes: Processes = field(default_factory=Processes)
    extra: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        given = self.scoring.given
        self._protocol = protocol_for(self.source, given)
        self._overwrite = bool(given.get("overwrite"))
        self._seed = at_least("seed", given.get("seed") or 0, 0)
        self._resamples = at_least(
            "resamples", 1000 if given.get("resamples") is None else given["resamples"], 0
        )

    def check(self, keep_finished: bool = False) -> None:
        if self.folder and not (keep_finished and self.folder.is_finished):
            self.processes.from_main(partial(self.folder.check_free, self._overwrite))
        if self.scoring.given.get("train") is not None:
            self.scoring = replace(
                self.scoring, training_mentions=frozenset(self.training().mention_texts())
            )
        self._survey  # noqa: B018

    def run(self, predictor: Predictor) -> Run:
        size, digest, task = self._survey
        setup = predictor.prepare(task)
        model = {"name": predictor.name, **setup.details}
        identity = json.loads(
            json.dumps({"model": model, "text": digest, "data": self.source.name})
        )
        own_policy = {"output_format": setup.output_format, "ontology": task.types}
        policy = self.scoring.policy_over(
            own_policy if setup.output_format else None, predictor.name
        )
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
                path = stack.enter_context(folder.writing(identity, self._overwrite, restart))
                journals.append(stack.enter_context(Journal(path, size)))

            self.processes.from_main(begin)
            self._predict(predictor, journals)
            return self.processes.from_main(
                lambda: self._finish(folder, journals[0], model, setup, policy, match)
            )

    @cached_property
    def _survey(self) -> tuple[int, str, Task]:
        """Read the references once, so that a fault in them costs no model time."""
        source, options = self.source, self._options({}, None)
        types, digest, size = set(source.types), hashlib.sha256(), 0
        has_words = has_characters = False
        for chunk in source.read():
            if chunk.words is None and chunk.offsets[-1]:
                raise InputError(f"{source.name} has no tokens for a model to read.")
            types |= reference_mentions(chunk, self._protocol, options).used_types()
            has_characters |= chunk.is_character_level()
            for tokens in chunk.tokens():
                has_words = has_words or any(len(token) > 1 for token in tokens)
                digest.update(json.dumps(tokens).encode())
            for text in chunk.texts or ():
                digest.update(json.dumps(text).encode())
            size += len(chunk)
        if source.limit and not source.types and source.protocol != "none":
            types.update(name for chunk in source.chunks() for name in chunk.spans.used_types())
        task = Task(tuple(sorted(types)), has_characters and not has_words, self.training)
        return size, digest.hexdigest()[:16], task

    def _given_options(
        self, mapping: Mapping[str, str | None], setup: Setup | None
    ) -> dict[str, Any]:
        given = self.scoring.options_over({"prediction_map": mapping})
        given.pop("labels", None)  # predictions and references have their names by now
        given.setdefault("scheme_references", self.source.scheme)
        if setup and setup.scheme:
            given |= {"scheme": setup.scheme, "suffix": False}
        parsed = Options.parse(given).to_dict()
        return {name: parsed[name] for name in given}

    def _options(self, mapping: Mapping[str, str | None], setup: Setup | None) -> Options:
        return self._protocol.options(self._given_options(mapping, setup))

    def _match_types(self, types: Sequence[str], setup: Setup) -> TypeMatch:
        overrides = self.scoring.given.get("prediction_map") or {}
        match = TypeMatch.find(
            types, self._survey[2].types, self.source, self._options({}, setup), overrides
        )
        if self.processes.is_main:
            match.announce(self.source.name)
        return match

    def _predict(self, predictor: Predictor, journals: list[Journal]) -> None:
        """Only the main process has a journal."""
        size, done = self._survey[0], sum(journal.done for journal in journals)
        if done:
            notices.info(f"{self.source.name}: resuming after {counted(done, 'sentence')}.")
        shown = bool(self.scoring.given.get("progress")) and self.processes.is_main
        failures: Counter[str] = Counter()
        first = 0
        with progress_bar(self.source.name, size, done, shown) as advance:
            try:
                for chunk in rechunk(self.source.read(), _CHUNK_SENTENCES):
                    stop, tokens = first + len(chunk), sentences_of(chunk)
                    todo = self.processes.gather(
                        journals[0].missing(first, stop) if journals else []
                    )[0]
                    sentences = [tokens[index - first] for index in todo]
                    for position, raw in (
                        self.processes.predict(predictor, sentences) if todo else ()
                    ):
                        if "failure" in raw:
                            failures[raw["failure"]] += 1
                        elif journals:
                            journals[0].add(todo[position], raw)
                            advance(1)
                    first = stop
                if failures:
                    raise IncompleteRunError(
                        f"{counted(failures.total(), 'request')} failed: "
                        f"{failures.most_common(1)[0][0]}."
                    )
            except IncompleteRunError as error:
                advice = (
                    f"Repeat it with --out {self.folder.path} to ask only for the rest."
                    if self.folder
                    else "Pass out= to keep the answers."
                )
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
                    usage.update({**raw["usage"], "truncated_outputs": int(raw["truncated"])})
                yield chunk, raws
                first += len(chunk)

        mentions = self.scoring.training_mentions
        keep_text = self.folder is None or mentions is not None
        reader = RawReader(self._protocol, self._options({}, setup), policy)
        evaluation = reader.evaluate(chunks(), keep_text)
        if match is None and policy is None:
            match = self._match_types(sorted(evaluation.as_written()[1].used_types()), setup)
        mapping = match.mapping if match else {}
        evaluation = replace(evaluation, options=self._options(mapping, setup)).checked()
        record = {
            "model": model,
            "data": {**self.source.to_record(), "sha256": file_checksums(self.source)},
            "sentences": self._survey[0],
            "scoring": self._protocol.to_record(),
            "options": self._given_options(mapping, setup),
            "policy": policy and policy.to_record(),
            **(
                match.to_record()
                if match
                else {"type_mapping": dict(evaluation.options.prediction_map)}
            ),
            "shared_types": match and match.shared_score(evaluation),
            "seen": None if mentions is None else _seen_scores(evaluation, mentions),
            "usage": dict(usage) or None,
            "seed": self._seed,
            "inputs": self._inputs(model),
            **self.extra,
            "packages": package_versions(),
        }
        documents = evaluation.gold.documents
        if self.folder is None:
            in_memory = partial(replace, evaluation) if self.processes.count == 1 else None
            return Run(evaluation.scores, record, None, {}, documents, in_memory, mentions)
        result = evaluation.scores.to_dict()
        if self._resamples:
            intervals = bootstrap(evaluation.scores, self._resamples, self._seed, documents, True)
            result["intervals"] = intervals.to_dict()
        folder.write(chunks(), evaluation, {**result, "run": record}, mentions)
        return Run(
            evaluation.scores,
            record,
            folder.path,
            {},
            documents,
            partial(_stored, folder),
            mentions,
        )

    def _inputs(self, model: Mapping[str, Any]) -> str:
        """A digest of everything that decides the result."""
        data = self.source.to_record(), file_checksums(self.source)
        options = self._options({}, None).to_dict(), self._protocol.to_record()
        rest = (
            self.scoring.subset(POLICY_OPTION_NAMES),
            sorted(self.scoring.training_mentions or ()),
        )
        return digest_of([model, data, options, rest])

    def _already_finished(self, folder: RunFolder, model: Mapping[str, Any]) -> Run:
        if folder.result()["run"].get("inputs") != self._inputs(model):
            raise folder.taken()
        notices.info(f"{self.source.name}: already finished in {folder.path}.")
        return rescore(folder, Scoring())


def _seen_scores(evaluation: Evaluation, mentions: frozenset[str]) -> dict[str, float | None]:
    errors = evaluation.errors(mentions)
    return {"coverage": errors.coverage} | {
        f"{n}_f1": p.f1 for n, p in errors.slices["seen"].items()
    }


def _stored(folder: RunFolder) -> Evaluation:
    return rescore(folder, Scoring(keep_text=True))._evaluation
