"""Loads a file of predictions, and pairs it with references from elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus, Sentence, first_sentences
from spanscore.annotation.folding import without_whitespace
from spanscore.corpora.source import Source
from spanscore.errors import InputError, counted, quoted, silence, warn
from spanscore.evaluation.ids import Identified, reference_order
from spanscore.evaluation.paired import Answers, Paired, Predictions
from spanscore.evaluation.pairing import identified, is_in_step, pair
from spanscore.evaluation.plan import Plan
from spanscore.evaluation.projection import bare_characters
from spanscore.evaluation.sides import filled_positions
from spanscore.formats.files import read, read_whole
from spanscore.formats.infer.planning import checked, complete
from spanscore.formats.infer.shared_ids import shared_id, with_id
from spanscore.formats.plan import ReadPlan, References, Withdrawn
from spanscore.generated.files import holds_outputs, plan_outputs, read_outputs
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
    if plan.covers_gaps:
        predictions = [
            replace(part, corpus=replace(part.corpus, annotation=part.corpus.spans.hulls()))
            if part.corpus.tags is None
            else part
            for part in predictions
        ]
    return pair(gold, predictions, limit, allow_different_tokens)


def load_file(
    source: Source, gold: Corpus, reading: ReadPlan, plan: Plan, allow_different_tokens: bool
) -> tuple[Paired, ReadPlan]:
    """The predictions beside `gold`, and the completed plan by which they were read."""
    are_answers = "output_format" in plan.policy.stated or holds_outputs(reading)
    reading = plan_outputs(checked(reading)) if are_answers else complete(checked(reading))
    export = reading.references.plan if reading.references else None
    limit, scored = source.limit, None
    if shared := shared_id(reading):
        reading = with_id(reading, shared.predicted)
        if export and shared.gold:
            reading = _beside(reading, export := with_id(export, shared.gold))
    if export and export.withdrawn.places and _covers_all_tasks(reading, export):
        places, total, _ = export.withdrawn
        limit, scored = None, [at for at in range(total) if at not in places][:limit]
        reading = _beside(reading, replace(export, withdrawn=Withdrawn()))
    if reading.references and reading.references.plan is not source.plan:
        gold = reading.references.corpus.part(0, limit or len(reading.references.corpus))
    if are_answers:
        answers = Answers(gold, _replies_in_order(gold, reading, limit))
        return Paired(gold, [Predictions(gold, answers=answers)], scored=scored), reading
    predicted = _annotations(gold, reading, limit)
    if reading.annotator and reading.annotators and scored is None:
        gold, predicted = _seen_by_both(gold, predicted, reading)
    paired = pair_under(plan, gold, [Predictions(predicted)], limit, allow_different_tokens)
    return replace(paired, scored=scored), reading


def _beside(reading: ReadPlan, gold: ReadPlan) -> ReadPlan:
    return replace(reading, references=References(partial(read_whole, gold), gold, gold.options))


def _covers_all_tasks(reading: ReadPlan, export: ReadPlan) -> bool:
    """Predictions may be for an export's annotated tasks alone, or for all. Their size tells."""
    assert reading.references
    if reading.records:
        size = sum(len(batch.values) for batch in reading.records.batches())
        return size - len(reading.withdrawn.places) >= export.withdrawn.total
    with silence():
        predicted, gold = read_whole(reading), reading.references.corpus
    if predicted.words and gold.words:
        return len(bare_characters(predicted)[0]) > len(bare_characters(gold)[0])
    return len(predicted) == export.withdrawn.total


def _seen_by_both(gold: Corpus, predicted: Corpus, reading: ReadPlan) -> tuple[Corpus, Corpus]:
    """A text that an annotator never saw is no evidence of what they would mark."""
    shared = set(gold.ids or ()) & set(predicted.ids or ())
    if not shared:
        return gold, predicted
    kept = [
        [at for at, name in enumerate(side.ids or ()) if name in shared]
        for side in (gold, predicted)
    ]
    if others := len(gold) + len(predicted) - sum(map(len, kept)):
        warn(
            f"{reading.source}: left out {counted(others, 'text')} that only one of the two "
            "annotators saw."
        )
    return gold.select(kept[0]), predicted.select(kept[1])


def _annotations(gold: Corpus, reading: ReadPlan, limit: int | None) -> Corpus:
    """Under a limit, the rest is read only if ids may put it first."""
    if gold.words is None and (table := _table_of_mentions(reading)):
        from spanscore.formats.standoff.mention_rows import beside_table

        return beside_table(read_whole(reading), table.corpus, reading).part(0, len(gold))
    if not limit:
        return read_whole(reading)
    start, whole = tee(chunk.packed() for chunk in read(reading))
    predicted = Corpus.join(list(first_sentences(start, limit)))
    is_enough = not gold.ids or is_in_step(gold, predicted)
    return predicted if is_enough else Corpus.join(list(whole))


def _table_of_mentions(reading: ReadPlan) -> References | None:
    """The references, if they have a row per mention and the predictions do not."""
    gold = reading.references
    is_table = gold and gold.plan and gold.plan.format.name == "mention-rows"
    return gold if is_table and reading.format.name != "mention-rows" else None


def _replies_in_order(gold: Corpus, reading: ReadPlan, limit: int | None) -> list[Reply]:
    outputs, path = read_outputs(reading), reading.file.path

    def texts() -> list[str] | None:
        if not all(isinstance(answer.tokens, list) for answer in outputs):
            return None
        return [without_whitespace(map(str, answer.tokens)) for answer in outputs]

    answered = Identified(str(path), [answer.id for answer in outputs], texts)
    order = reference_order(identified(gold), answered, limit is not None)
    outputs = outputs[:limit] if order is None else [outputs[index] for index in order]
    while len(outputs) > len(gold) and not outputs[-1].reply.text.strip():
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
    return [answer.reply for answer in outputs]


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
