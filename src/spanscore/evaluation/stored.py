"""Loads a run folder, and scores it again from its predictions. It never needs a model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from spanscore._version import __version__
from spanscore.annotation.characters import tokenize
from spanscore.annotation.corpus import Corpus
from spanscore.corpora.catalogue import CATALOGUE
from spanscore.corpora.source import Source
from spanscore.corpora.user_data import file_checksums
from spanscore.errors import InputError, collecting, setting, silence, warn
from spanscore.evaluation.evaluation import Evaluation, check_field, evaluate, field_names
from spanscore.evaluation.paired import Paired
from spanscore.evaluation.plan import ScoringSettings, resolve
from spanscore.evaluation.predictions import load_predictions
from spanscore.runs.folder import RunFolder, StoredRun
from spanscore.runs.predictions import Prediction
from spanscore.runs.record import RunRecord
from spanscore.runs.run import Run, new_run, parts_of, record_of
from spanscore.scoring.doubts import noting
from spanscore.scoring.options import Options
from spanscore.scoring.scores import Scores, evidence_of

# Any other setting may itself change which references count.
_MAY_CHANGE_BESIDE_DATA = {"data", "version", "match", "repair", "scheme", "scheme_references"}


def rescore(
    folder: RunFolder,
    scoring: ScoringSettings = ScoringSettings(),
    limit: int | None = None,
    training_mentions: frozenset[str] | None = None,
) -> Run:
    stored = folder.open()
    record = stored.record
    limit = limit if limit and limit < (record.sentences or 0) else None
    plan, is_as_recorded = resolve(scoring, record), not (scoring.is_stated or limit)
    with collecting() as doubts:
        paired = load_folder(stored, limit, checks_edits=not is_as_recorded)
    if record.doubts is None:  # made by 1.0.0
        advice = "Runs of spanscore 1.0.0 keep only documents: use spanscore score DATA RUN."
        check_field(scoring.by, field_names(paired.references), str(folder.path), advice)
    evaluation = evaluate(paired, plan, doubts)
    if is_as_recorded:  # which saves a second evaluation
        with collecting() as doubts:
            _warn_if_edited(stored, evaluation.scores)
        evaluation.scores = noting(evaluation.scores, doubts)
    else:
        record = replace(
            record,
            data=replace(record.data, limit=limit or record.data.limit),
            scoring=plan.protocol.as_choice(),
            options=plan.given,
            policy=record.policy and plan.policy,
            shared_types=None,
        )
    has_its_types = _has_types_of(resolve(ScoringSettings(), stored.record).options, evaluation)
    return new_run(
        evaluation,
        stored.result["run"] if is_as_recorded else record.to_dict(),
        folder.path,
        training_mentions or folder.training_mentions(),
        folder.probabilities if has_its_types else None,
    )


def folder_of(run: Run, what: str) -> Path:
    """The folder that a run stands for. One that was scored again with other options has none."""

    def settings(record: RunRecord) -> tuple[object, ...]:
        plan = resolve(ScoringSettings(), record)
        return plan.protocol.name, plan.options.to_dict(), plan.policy, record.data.limit

    if run.folder is None:
        raise InputError(f"{what}: this run has no folder to read. Make it with out=.")
    for part in parts_of(run):
        if part.folder and settings(record_of(part)) != settings(RunFolder(part.folder).record()):
            raise InputError(
                f"{what}: this run was scored with other options than {part.folder} records. "
                "Pass its .folder, and those options again."
            )
    return run.folder


def load_folder(stored: StoredRun, limit: int | None = None, checks_edits: bool = True) -> Paired:
    """Its references and predictions. What the run doubted is warned of again."""
    if not stored.record.input:
        warn_of_leak(stored.folder)
    for doubt in stored.record.doubts or ():
        warn(doubt)
    paired = load_predictions(_first(stored, limit))
    if checks_edits:
        plan = resolve(ScoringSettings(), stored.record)
        with silence():
            whole = load_predictions(_first(stored, None)) if limit else paired
            scores = Evaluation.of(whole, plan.protocol, plan.options, plan.policy).scores
        _warn_if_edited(stored, scores)
    return paired


def _first(stored: StoredRun, limit: int | None) -> Iterator[tuple[Corpus, list[Prediction]]]:
    for gold, predictions in stored.folder.chunks(stored.record.sentences or 0):
        yield gold.part(0, limit or len(gold)), predictions[:limit]
        if limit is not None and (limit := limit - len(gold)) <= 0:
            return


def _has_types_of(recorded: Options, evaluation: Evaluation) -> bool:
    """Stored probabilities are those of the types as the run scored them."""
    evidence = evidence_of(evaluation.scores)
    return all(
        evidence.options.scored_type(name, is_predicted) == recorded.scored_type(name, is_predicted)
        for side, is_predicted in ((evidence.references, False), (evidence.predictions, True))
        for name in side.types
    )


def _warn_if_edited(stored: StoredRun, as_recorded: Scores) -> None:
    micro, version = stored.result.get("micro"), (stored.record.packages or {}).get("spanscore")
    if not isinstance(micro, dict) or not as_recorded.to_dict()["micro"].items() <= micro.items():
        is_older = stored.record.policy and version != __version__
        reread = f" Or spanscore {version} read its answers otherwise." if is_older else ""
        warn(
            f"{stored.folder.path} now scores differently from its result.json. Was it edited?"
            + reread
        )


def warn_if_read_otherwise(stored: StoredRun, source: Source, scores: Scores) -> None:
    """A run does not record how its file was read, so that file may now give other references."""
    evidence, record = evidence_of(scores), stored.record
    if not source.plan or source.plan.options.stated or evidence.size != record.sentences:
        return
    then = stored.result.get("signature", "").split("|")
    changed = {name for name, value in evidence.settings.items() if f"{name}:{value}" not in then}
    has_other_references = "data" in changed and changed <= _MAY_CHANGE_BESIDE_DATA
    if has_other_references and record.data.provenance.get("sha256") == file_checksums(source):
        warn(
            f"{stored.folder.path} was made on {source.name}, but read other references from it. "
            f"Pass the options that it was read with, such as {setting('tag_column')} or "
            f"{setting('cover_gaps')}, or score the run folder alone."
        )


def may_have_seen_references(folder: RunFolder) -> bool:
    """On raw text, 1.0.0 gave the model tokens that were cut at the references.

    It did not record that data was raw text, so this goes by the marks that it left.
    """
    record = folder.record()
    details = record.model_details
    if record.input or details.get("offsets") == "characters":
        return False
    if details.get("feed") in ("text", "characters"):  # a token per character shows no edge
        return False
    if entry := CATALOGUE.get(record.data.corpus or ""):
        return entry.is_raw_text
    for gold, _ in folder.chunks(record.sentences or 0):
        if gold.tags or gold.words is None:
            return False
        if any(tokenize(word) != [(0, len(word))] for word in set(gold.words.strings())):
            return False  # as "U.S." is, which came as a word
    return True


def warn_of_leak(folder: RunFolder) -> None:
    if may_have_seen_references(folder):
        warn(
            f"{folder.path} was made by spanscore 1.0.0, on data that seems to be raw text. If so, "
            "its model was shown where the references begin and end, and its scores may be too "
            "high. Run the model again."
        )
