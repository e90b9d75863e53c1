"""Scores predictions that already exist, in files or run folders. It never needs a model."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus, Sentence, first_sentences
from spanscore.corpora.catalogue import DataRequest, find_dataset
from spanscore.corpora.source import Source
from spanscore.errors import InputError, choose, counted, listing, setting, warn
from spanscore.formats.files import check_options_apply, read_file
from spanscore.formats.reading import ReadOptions
from spanscore.generated.files import holds_outputs, read_outputs
from spanscore.generated.output_reader import POLICY_OPTION_NAMES, Policy
from spanscore.protocols.alignment import align
from spanscore.protocols.evaluation import (
    Evaluation,
    has_spaces,
    reference_mentions,
    without_spaces,
)
from spanscore.protocols.predictions import Raw, RawReader
from spanscore.protocols.protocol import (
    PROTOCOL_OPTION_NAMES,
    Protocol,
    find_protocol,
    protocol_for,
)
from spanscore.runs.folder import RunFolder, find_runs, warn_if_unfinished
from spanscore.runs.run import Run, combine, is_one_system
from spanscore.scoring.options import OPTION_NAMES, Options

SCORING_OPTION_NAMES = (*OPTION_NAMES, *PROTOCOL_OPTION_NAMES, *POLICY_OPTION_NAMES)


@dataclass(frozen=True)
class Scoring:
    """`given` holds the scoring, protocol and policy options that the user set."""

    given: Mapping[str, Any] = field(default_factory=dict)
    reading: ReadOptions = field(default_factory=lambda: ReadOptions(side="predictions"))
    allow_different_tokens: bool = False
    keep_text: bool = False
    training_mentions: frozenset[str] | None = None

    def subset(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: self.given[name] for name in names if self.given.get(name) is not None}

    def options_over(self, recorded: Mapping[str, Any]) -> dict[str, Any]:
        """The user's options over a run's. Their prediction map adds to the recorded one."""
        own = self.subset(OPTION_NAMES)
        merged = {**recorded, **own}
        if "repair" in own and "repair_references" not in own:
            merged.pop("repair_references", None)
        merged["prediction_map"] = {
            **recorded.get("prediction_map", {}),
            **own.get("prediction_map", {}),
        }
        return merged

    def policy_over(self, recorded: Mapping[str, Any] | None, what: object) -> Policy | None:
        own = self.subset(POLICY_OPTION_NAMES)
        if recorded is None and own:
            raise InputError(
                f"{setting(next(iter(own)))} applies to generated text, not to {what}."
            )
        return None if recorded is None else Policy.parse({**recorded, **own})


def load_run(folder: str | os.PathLike[str], **options: Any) -> Run:
    """Open a run folder, and score it again from its raw predictions.

    Scoring options, such as `repair` or `unaligned`, replace the recorded ones.
    """
    for name in options:
        choose("option", name, SCORING_OPTION_NAMES)
    Options.parse({name: value for name, value in options.items() if name in OPTION_NAMES})
    warn_if_unfinished(Path(folder))
    folders = find_runs(Path(folder)) or [RunFolder(Path(folder))]
    runs = [rescore(run, Scoring(options)) for run in folders]
    if not is_one_system(runs):
        raise InputError(
            f"{folder} holds several models, or several runs of one dataset. "
            "Open one of its subfolders."
        )
    return combine(runs, Path(folder))


def rescore(folder: RunFolder, scoring: Scoring, limit: int | None = None) -> Run:
    stored = folder.result()
    record = stored["run"]
    named = scoring.subset(PROTOCOL_OPTION_NAMES)
    if record["data"].get("options", {}).get("level") == "coarse" and named.get("level") == "fine":
        raise InputError(f"{folder.path} holds coarse references, so it has no fine level.")
    recorded = {} if "protocol" in named else record["scoring"]
    protocol = find_protocol(**{**recorded, **named})
    options = protocol.options(scoring.options_over(record["options"]))
    policy = scoring.policy_over(record.get("policy"), folder.path)

    evaluate = partial(_evaluate, folder, record["sentences"], limit, (protocol, options, policy))
    evaluation = evaluate(scoring.keep_text).checked()
    if scoring.subset(SCORING_OPTION_NAMES) or limit:
        data = {**record["data"], "limit": limit or record["data"].get("limit")}
        record = {**record, "data": data, "shared_types": None, "scoring": protocol.to_record()}
        record |= {
            "options": scoring.options_over(record["options"]),
            "policy": policy and policy.to_record(),
        }
    elif evaluation.scores.to_dict()["micro"] != stored.get("micro"):
        warn(f"{folder.path} now scores differently from its result.json. Was it edited?")
    return Run(
        evaluation.scores,
        record,
        folder.path,
        documents=evaluation.gold.documents,
        _load_evaluation=partial(replace, evaluation)
        if scoring.keep_text
        else partial(evaluate, True),
        _training_mentions=scoring.training_mentions or folder.training_mentions(),
    )


def score_predictions(source: Source, path: Path, scoring: Scoring) -> Run:
    """Score a file or run folder of predictions against a source."""
    if not path.exists():
        raise InputError(f"The predictions {path} do not exist. Check the path.")
    protocol = protocol_for(source, scoring.given)
    folders = find_runs(path)
    folder = _run_for(source, folders, path) if folders else None
    record = folder.result()["run"] if folder else {}
    recorded = record.get("options", {})
    # Only what describes the predictions carries over from a run; the rest is the user's to say.
    given = scoring.options_over(
        {k: recorded[k] for k in ("scheme", "prediction_map") if k in recorded}
    )
    if "scheme" in recorded and not scoring.given.get("scheme"):
        given.setdefault("scheme_references", source.scheme)
    options = protocol.options(given, source.scheme)
    gold = source.read()

    raws: Iterator[tuple[Corpus, list[Raw]]] | None = None
    policy = record.get("policy")
    if folder:
        raws = folder.chunks(record["sentences"])
    elif scoring.given.get("output_format") or holds_outputs(path, scoring.reading):
        whole = source.whole()
        gold, raws = iter([whole]), iter([_outputs(whole, path, scoring.reading, source.limit)])
        # A file declares no types, so none is unknown unless the user asks for a policy on them.
        has_ontology = source.protocol != "none" or scoring.given.get("unknown_types")
        types = {*source.types, *reference_mentions(whole, protocol, options).used_types()}
        policy = {"ontology": sorted(types) if has_ontology else None}
    reader = RawReader(protocol, options, scoring.policy_over(policy, path))
    if raws is None:
        check_options_apply(path, scoring.reading)
        reading = replace(scoring.reading, references=replace(source, limit=None).whole)
        predicted = first_sentences(read_file(path, reading), source.limit)
    else:
        predicted = (
            replace(own, annotation=reader.read(own, rows, own.source).annotation)
            for own, rows in _first_raws(raws, source.limit)
        )
    if protocol.removes_spaces:
        first = next(predicted)
        predicted = chain([first], predicted)
        gold = without_spaces(gold) if first.words and not has_spaces(first) else gold
    keep_text = scoring.keep_text or protocol.removes_spaces
    sides = align(gold, predicted, options, keep_text, scoring.allow_different_tokens)
    evaluation = Evaluation(*sides, protocol, options, reader.outputs).checked()
    return Run(
        evaluation.scores,
        {"data": source.to_record(), "model": record.get("model") or {"name": str(path)}},
        documents=evaluation.gold.documents,
        _load_evaluation=lambda: evaluation,
        _training_mentions=scoring.training_mentions
        or (folder.training_mentions() if folder else None),
    )


def training_source(data: Any, request: DataRequest) -> Source:
    """A file, or a dataset's training split, with those of the request's options that suit it."""
    return find_dataset(data, replace(request.suited_to(data), limit=None)).training_source()


def _evaluate(
    folder: RunFolder,
    size: int,
    limit: int | None,
    how: tuple[Protocol, Options, Policy | None],
    keep_text: bool,
) -> Evaluation:
    return RawReader(*how).evaluate(_first_raws(folder.chunks(size), limit), keep_text)


def _first_raws(
    chunks: Iterator[tuple[Corpus, list[Raw]]], limit: int | None
) -> Iterator[tuple[Corpus, list[Raw]]]:
    for gold, raws in chunks:
        yield gold.part(0, limit or len(gold)), raws[:limit]
        if limit is not None and (limit := limit - len(gold)) <= 0:
            return


def _run_for(source: Source, folders: list[RunFolder], path: Path) -> RunFolder:
    if len(folders) > 1:
        names = [folder.result()["run"]["data"].get("name") for folder in folders]
        folders = [f for f, name in zip(folders, names, strict=True) if name == source.name]
        if len(folders) != 1:
            raise InputError(
                f"{path} holds {counted(len(folders), 'run')} of {source.name} among "
                f"{listing(sorted(set(names)))}. Name one run folder."
            )
    return folders[0]


def _outputs(
    gold: Corpus, path: Path, reading: ReadOptions, limit: int | None
) -> tuple[Corpus, list[Raw]]:
    outputs, tokens = (values[:limit] for values in read_outputs(path, reading))
    while len(outputs) > len(gold) and not outputs[-1].strip():
        del outputs[-1], tokens[-1]
    if len(outputs) != len(gold):
        raise InputError(
            f"{path} has {counted(len(outputs), 'output')} for the {len(gold):,} sentences of "
            f"{gold.source}. Give one each, in order; outputs of several lines need JSON Lines."
        )
    if all(isinstance(row, list) for row in tokens):
        own = [Sentence(list(map(str, row)), line=number) for number, row in enumerate(tokens, 1)]
        text = Corpus.from_sentences(str(path), own, line_word="record")
        align([gold], [text], Options())
    return gold, [{"output": output} for output in outputs]
