"""Runs a system over data and scores it, a chunk of sentences at a time."""

from __future__ import annotations

import hashlib
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from spanscore.analysis.intervals import bootstrap
from spanscore.core.corpus import Corpus, rechunk
from spanscore.core.errors import IncompleteRunError, InputError, at_least, choose, counted, setting
from spanscore.core.options import Options
from spanscore.corpora.catalogue import DataRequest, find_sources
from spanscore.corpora.source import Source
from spanscore.corpora.user_data import file_checksums
from spanscore.formats.reading import notices
from spanscore.models.predictor import Predictor, Setup, Task
from spanscore.models.processes import Processes
from spanscore.models.progress import progress_bar
from spanscore.models.systems import MODEL_OPTION_NAMES, is_function, make_predictor
from spanscore.protocols.evaluation import Evaluation, reference_mentions
from spanscore.protocols.generated import Policy
from spanscore.protocols.journal import Journal
from spanscore.protocols.protocol import protocol_for
from spanscore.protocols.raw import Raw, RawReader
from spanscore.protocols.result import Run, combine
from spanscore.protocols.run_folder import RunFolder, package_versions
from spanscore.protocols.stored import SCORING_OPTION_NAMES, Scoring, rescore, training_source
from spanscore.protocols.type_matching import TypeMatch

_CHUNK_SENTENCES = 4096
_OWN_OPTION_NAMES = ("overwrite", "progress", "seed", "resamples", "train", "data_labels")
# `ontology` names a version of OpenNER here; the runner itself knows the dataset's types.
RUN_OPTION_NAMES = tuple(
    dict.fromkeys(
        (*_OWN_OPTION_NAMES, *MODEL_OPTION_NAMES, *DataRequest.OPTION_NAMES, *SCORING_OPTION_NAMES)
    )
)


def run(
    model: Any,
    data: Any,
    *,
    split: str | None = None,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Run:
    """Tag `data` with `model`, score it by the dataset's protocol, and with `out` save the run.

    `model` is a name or folder, a transformers model or pipeline, or a function from a list of
    sentences to their tags or spans. `data` is a dataset name, a path or a `datasets.Dataset`.
    The options are the flags of `spanscore run`; docs/models.md lists them.
    """
    is_several = isinstance(data, (list, tuple)) and all(
        isinstance(d, (str, os.PathLike)) for d in data
    )
    names = list(data) if is_several and data else [data]
    folder = None if out is None else Path(out)
    return combine(list(run_each(model, names, split, folder, options)), folder)


def run_each(
    model: Any, names: Sequence[Any], split: str | None, out: Path | None, given: Mapping[str, Any]
) -> Iterator[Run]:
    """A run per dataset. Everything that can be checked is checked before the model loads."""
    for name in given:
        choose("option", name, RUN_OPTION_NAMES)
    # `labels` names the model's ids here, and a dataset's may be in another order.
    about_model = ("labels", "offsets") if is_function(model) else ("labels",)
    request = DataRequest.parse(
        {**given, **dict.fromkeys(about_model), "labels": given.get("data_labels")}
    )
    scoring = Scoring({**given, "ontology": None})
    options = Options.parse(scoring.options_over({}))
    sources = find_sources(names, split, request)
    processes = Processes.connected()
    runners = [
        Runner(source, scoring, folder, _training(source, given.get("train"), request), processes)
        for source, folder in zip(sources, _folders(sources, out), strict=True)
    ]
    # A command that was interrupted among several datasets goes on from the unfinished ones.
    resuming = not all(runner.folder and runner.folder.is_finished for runner in runners)
    for runner in runners:
        runner.check(keep_finished=resuming)
    predictor = make_predictor(model, given, options)
    for runner in runners:
        yield runner.run(predictor)


def folder_name(name: str) -> str:
    return re.sub(r"[^\w.@-]+", "-", name).strip("-.")[-80:] or "data"


def _folders(sources: Sequence[Source], out: Path | None) -> list[RunFolder | None]:
    if out is None or len(sources) == 1:
        return [RunFolder(out) if out else None] * len(sources)
    if RunFolder(out).is_finished:
        raise InputError(f"{out} already holds a single run. Choose another folder for several.")
    return [RunFolder(out / name) for name in distinct_names([source.name for source in sources])]


def distinct_names(names: Sequence[str]) -> list[str]:
    plain = list(map(folder_name, names))
    repeated = {name for name, count in Counter(map(str.lower, plain)).items() if count > 1}
    return [f"{name}-{n}" if name.lower() in repeated else name for n, name in enumerate(plain, 1)]


def _training(source: Source, train: Any, request: DataRequest) -> Callable[[], Corpus]:
    @cache
    def read() -> Corpus:
        if train is None and source.split in (None, "train"):
            raise InputError(
                f"{setting('shots')} takes examples from training data that is not being scored. "
                f"Name it with {setting('train')}, or score another split."
            )
        training = training_source(source.name if train is None else train, request)
        if (training.name, training.split) == (source.name, source.split) != ("data", None):
            raise InputError(
                f"{setting('train')} is the data that is being scored. Name other data."
            )
        return training.whole()

    return read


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
            if self.processes.gather(folder.is_finished)[0] and not self._overwrite:
                return self.processes.from_main(lambda: self._already_finished(folder, model))
            journals: list[Journal] = []

            def begin() -> None:
                path = stack.enter_context(folder.writing(identity, self._overwrite))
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
        types, digest, size, per_character = set(source.types), hashlib.sha256(), 0, True
        for chunk in source.read():
            if chunk.words is None and chunk.offsets[-1]:
                raise InputError(f"{source.name} has no tokens for a model to read.")
            types |= reference_mentions(chunk, self._protocol, options).used_types()
            per_character &= chunk.words is None or chunk.is_character_level()
            for tokens in chunk.tokens():
                digest.update(json.dumps(tokens).encode())
            size += len(chunk)
        if source.limit and not source.types and source.protocol != "none":
            types.update(name for chunk in source.chunks() for name in chunk.spans.used_types())
        return (
            size,
            digest.hexdigest()[:16],
            Task(tuple(sorted(types)), per_character, self.training),
        )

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
                    stop, tokens = first + len(chunk), chunk.tokens()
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
                        f"{counted(failures.total(), 'request')} failed: {failures.most_common(1)[0][0]}."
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

    def _already_finished(self, folder: RunFolder, model: Mapping[str, Any]) -> Run:
        record = folder.result()["run"]
        same_data = all(record["data"].get(k) == v for k, v in self.source.to_record().items())
        if record["model"] != json.loads(json.dumps(model)) or not same_data:
            folder.check_free(overwrite=False)
        notices.info(f"{self.source.name}: already finished in {folder.path}.")
        return rescore(folder, self.scoring)


def _seen_scores(evaluation: Evaluation, mentions: frozenset[str]) -> dict[str, float | None]:
    errors = evaluation.errors(mentions)
    return {"coverage": errors.coverage} | {
        f"{n}_f1": p.f1 for n, p in errors.slices["seen"].items()
    }


def _stored(folder: RunFolder) -> Evaluation:
    return rescore(folder, Scoring(keep_text=True))._evaluation
