"""Loads a file of predictions, and pairs it with references from elsewhere."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import tee
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus, Sentence, first_sentences
from spanscore.annotation.folding import without_whitespace
from spanscore.corpora.source import Source
from spanscore.errors import InputError, collecting, counted, quoted, warn
from spanscore.evaluation.ids import Identified, reference_order
from spanscore.evaluation.paired import Answers, Paired, Predictions
from spanscore.evaluation.pairing import identified, is_in_step, pair
from spanscore.evaluation.plan import Plan
from spanscore.evaluation.sides import filled_positions
from spanscore.formats.files import check_options_apply, read_file
from spanscore.formats.marks import Glance
from spanscore.formats.reading import ReadOptions
from spanscore.generated.files import holds_outputs, read_outputs
from spanscore.generated.replies import Reply


def load_references(source: Source) -> Corpus:
    return Corpus.join([chunk.packed() for chunk in source.read()])


def pair_under(
    plan: Plan,
    gold: Corpus,
    predictions: Sequence[Predictions],
    limit: int | None,
    allow_different_tokens: bool,
) -> Paired:
    """Predictions may come without the spaces that the protocol removes."""
    first = predictions[0].corpus
    if plan.protocol.removes_spaces and first.words:
        if len(filled_positions(first)) == first.offsets[-1]:
            gold = gold.keep(filled_positions(gold))
    return pair(gold, predictions, limit, allow_different_tokens)


def load_file(
    source: Source,
    gold: Corpus,
    path: Path,
    reading: ReadOptions,
    plan: Plan,
    allow_different_tokens: bool,
) -> Paired:
    """Predictions may be for an export's annotated tasks alone, or for all. Their number tells."""

    def against(source: Source, gold: Corpus) -> Paired:
        if "output_format" in plan.policy.stated or holds_outputs(path, reading):
            replies = _replies_in_order(gold, path, reading, source.limit)
            return Paired(gold, [Predictions(gold, answers=Answers(gold, replies))])
        predicted = _annotations(source, gold, path, reading)
        return pair_under(plan, gold, [predicted], source.limit, allow_different_tokens)

    marks = _labelled_tasks(source, reading)
    if all(marks) or not any(marks) or reading.reference_file is None:
        return against(source, gold)
    export, options = reading.reference_file
    every = partial(read_file, export, replace(options, keeps_unlabelled=True))
    everything = replace(source, chunks=every, limit=None)

    def against_all() -> Paired:
        scored = [index for index, is_labelled in enumerate(marks) if is_labelled][: source.limit]
        return replace(against(everything, load_references(everything)), scored=scored)

    # Under a limit, predictions for all would pass for those of the annotated tasks.
    attempts: list[Callable[[], Paired]] = [] if source.limit else [partial(against, source, gold)]
    for attempt in [*attempts, against_all]:
        with suppress(InputError):
            with collecting(apart=True) as doubts:
                paired = attempt()
            for doubt in doubts:
                warn(doubt)
            return paired
    return against(source, gold)


def _labelled_tasks(source: Source, reading: ReadOptions) -> list[bool]:
    """Whether each task of Label Studio or Prodigy is among the references."""
    if source.format not in ("label-studio", "json") or reading.reference_file is None:
        return []
    from spanscore.formats.records.json_values import read_records
    from spanscore.formats.records.label_studio import are_labelled
    from spanscore.formats.records.sentences import NOT_ACCEPTED

    path, options = reading.reference_file
    if not path.is_file():
        return []
    with collecting(apart=True):
        if options.input_format == "label-studio":
            return are_labelled(path, options)
        if "answer" not in Glance(path, options.encoding).json_keys:
            return []
        records = (record for _, record in read_records(path, options.encoding)[1])
        return [not isinstance(r, dict) or r.get("answer") not in NOT_ACCEPTED for r in records]


def _annotations(source: Source, gold: Corpus, path: Path, reading: ReadOptions) -> Predictions:
    """Under a limit, the rest is read only if ids may put it first."""
    check_options_apply(path, reading)
    unlimited = cache(partial(load_references, replace(source, limit=None)))
    reading = replace(reading, references=unlimited if source.limit else lambda: gold)
    chunks = (chunk.packed() for chunk in read_file(path, reading))
    if not source.limit:
        return Predictions(Corpus.join(list(chunks)))
    start, whole = tee(chunks)
    predicted = Corpus.join(list(first_sentences(start, source.limit)))
    is_enough = not gold.ids or is_in_step(gold, predicted)
    return Predictions(predicted if is_enough else Corpus.join(list(whole)))


def _replies_in_order(
    gold: Corpus, path: Path, reading: ReadOptions, limit: int | None
) -> list[Reply]:
    outputs = read_outputs(path, replace(reading, references=lambda: gold))

    def texts() -> list[str] | None:
        if not all(isinstance(answer.tokens, list) for answer in outputs):
            return None
        return [without_whitespace(map(str, answer.tokens)) for answer in outputs]

    answered = Identified(str(path), [answer.id for answer in outputs], texts)
    order = reference_order(identified(gold), answered, limit is not None)
    outputs = outputs[:limit] if order is None else [outputs[index] for index in order]
    while len(outputs) > len(gold) and not outputs[-1].raw["output"].strip():
        del outputs[-1]
    tokens = [answer.tokens for answer in outputs]
    if len(outputs) != len(gold):
        raise InputError(
            f"{path} has {counted(len(outputs), 'output')} for the {len(gold):,} sentences of "
            f"{gold.source}. Give one each, in order; outputs of several lines need JSON Lines."
        )
    if all(isinstance(row, list) for row in tokens):
        rows = [Sentence(list(map(str, row)), line=number) for number, row in enumerate(tokens, 1)]
        pair(gold, [Predictions(Corpus.from_sentences(str(path), rows, line_word="record"))])
    else:
        _check_order(gold, [answer.text for answer in outputs], path)
    return [Reply.from_row(answer.raw) for answer in outputs]


def _check_order(gold: Corpus, texts: list[Any], path: Path) -> None:
    """A record's text may be a prompt, so it objects only where it is another reference's."""
    if not any(texts):
        return
    wanted = list(map(without_whitespace, gold.tokens()))
    known = set(wanted) - {""}
    for number, (text, expected) in enumerate(zip(texts, wanted, strict=True), 1):
        if isinstance(text, str) and (found := without_whitespace(text)) != expected:
            if found in known:
                raise InputError(
                    f"{path}: the answer for sentence {number} of {gold.source} is about another, "
                    f"{quoted(text)}. Put the answers in its order, or give both the same ids."
                )
