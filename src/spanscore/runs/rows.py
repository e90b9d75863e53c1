"""The lines of a run's predictions.jsonl."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanscore.annotation.characters import find_tokens
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.span_records import (
    read_span_row,
    span_records,
    unplaced_records,
    with_kinds,
)
from spanscore.errors import InputError
from spanscore.runs.predictions import (
    Prediction,
    TextTags,
    TokenSpans,
    from_row,
    is_number_per_token,
    to_row,
)
from spanscore.runs.probabilities import (
    DISTRIBUTION,
    REFERENCE_PROBABILITIES,
    ReferenceProbabilities,
)

if TYPE_CHECKING:
    from spanscore.evaluation.evaluation import Evaluation

# For each sentence, if its model gave them, the probability of each token's reference tag.
Probabilities = list[list[float | None] | None]


def reference_probabilities(
    chunks: Iterable[tuple[Corpus, Sequence[Prediction]]],
    evaluation: Evaluation,
    labels: Sequence[str],
) -> Probabilities:
    return [row.get(REFERENCE_PROBABILITIES) for row in stored_rows(chunks, evaluation, labels)]


def stored_rows(
    chunks: Iterable[tuple[Corpus, Sequence[Prediction]]],
    evaluation: Evaluation,
    labels: Sequence[str],
) -> Iterator[dict[str, Any]]:
    """`labels` are those of the model, if it is a tagger."""
    references, predictions = evaluation.as_written()
    renames = dict(evaluation.options.prediction_map)
    predictions = predictions.renamed(lambda name: renames.get(name, name))
    scored = references.renamed(evaluation.sides[0].scored_type)
    probabilities = ReferenceProbabilities(
        labels, scored.used_types(), evaluation.sides[1].scored_type
    )
    first = 0
    for chunk, given in chunks:
        stop = first + len(chunk)
        gold = chunk.sentences(references.part(first, stop))
        predicted = replace(chunk, words=None).sentences(predictions.part(first, stop))
        flat = scored.part(first, stop).outermost().rows()
        in_characters = chunk.in_characters(predictions.part(first, stop)) if chunk.texts else []
        for at, (sentence, placed, prediction) in enumerate(
            zip(gold, predicted, given, strict=True)
        ):
            index, tokens = first + at, sentence.tokens
            row = {
                "id": sentence.id or str(index),
                "document": sentence.document,
                "tokens": sentence.tokens,
                "references": span_records(sentence.spans),
                "spans": span_records(placed.spans),
                "unplaced": unplaced_records(placed.loose),
                **({} if sentence.tags is None else {"reference_tags": sentence.tags}),
                **({"fields": sentence.fields} if sentence.fields else {}),
                **to_row(prediction),
            }
            if chunk.texts:
                row["text"] = chunk.texts[at]
                row["character_spans"] = span_records(in_characters[at])
            if distribution := row.pop(DISTRIBUTION, None):
                starts: Sequence[int] = range(len(tokens))
                if isinstance(prediction, TextTags):
                    starts = [start for start, _ in find_tokens(prediction.text, tokens) or ()]
                row[REFERENCE_PROBABILITIES] = probabilities.of(distribution, starts, flat[at])
            yield row
        first = stop


def read_row(row: Any, path: Path, number: int) -> tuple[Sentence, Prediction]:
    where = f"{path}, line {number}"
    tokens = row.get("tokens") if isinstance(row, dict) else None
    if not isinstance(tokens, list) or not set(map(type, tokens)) <= {str}:
        raise InputError(f"{where} has no list of tokens. Copy the run folder again.")
    for key in ("tags", "reference_tags"):
        tags = row.get(key)
        if tags is not None and not (
            isinstance(tags, list)
            and len(tags) == len(tokens)
            and set(map(type, tags)) <= {str, int}
        ):
            raise InputError(f"{where}: {key} does not have one tag per token. Copy it again.")
    found = row.get(REFERENCE_PROBABILITIES)
    if found is not None and not is_number_per_token(found, len(tokens)):
        raise InputError(f"{where} does not have one probability per token. Copy it again.")
    text = row.get("text")
    if text is not None or row.keys() & {"text_tags", "text_spans", "other_aggregations"}:
        if not isinstance(text, str) or find_tokens(text, tokens) is None:
            raise InputError(f"{where}: the tokens do not spell the text. Copy the run again.")
    values = row.get("references")
    spans = with_kinds(read_span_row(values, where), values)
    name, document = row.get("id"), row.get("document")
    sentence = Sentence(
        tokens,
        spans,
        row.get("reference_tags"),
        name,
        document,
        line=number,
        text=text if "character_spans" in row else None,  # or else it is the tokens joined
        fields=row["fields"] if isinstance(row.get("fields"), dict) else None,
    )
    prediction = from_row(row, where)
    if prediction is None and tokens:
        raise InputError(f"{where} has no prediction. Copy the run folder again.")
    return sentence, prediction or TokenSpans()
