"""The lines of a run's predictions.jsonl."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanscore.annotation.characters import find_tokens
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.errors import InputError
from spanscore.formats.writing import span_records
from spanscore.protocols.evaluation import Evaluation
from spanscore.protocols.on_text import TEXT_SPANS, TEXT_TAGS
from spanscore.protocols.predictions import (
    PREDICTION_KEYS,
    Raw,
)
from spanscore.runs.predictions import predicted_records, unplaced_records
from spanscore.runs.probabilities import (
    DISTRIBUTION,
    REFERENCE_PROBABILITIES,
    ReferenceProbabilities,
)
from spanscore.scoring.span_input import read_span_row

# For each sentence, if its model gave them, the probability of each token's reference tag.
Probabilities = list[list[float | None] | None]


def reference_probabilities(
    chunks: Iterable[tuple[Corpus, Sequence[Raw]]], evaluation: Evaluation, labels: Sequence[str]
) -> Probabilities:
    return [row.get(REFERENCE_PROBABILITIES) for row in stored_rows(chunks, evaluation, labels)]


def stored_rows(
    chunks: Iterable[tuple[Corpus, Sequence[Raw]]], evaluation: Evaluation, labels: Sequence[str]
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
    for chunk, raws in chunks:
        stop = first + len(chunk)
        gold = chunk.sentences(references.part(first, stop))
        predicted = replace(chunk, words=None).sentences(predictions.part(first, stop))
        flat = scored.part(first, stop).outermost().rows()
        in_characters = chunk.in_characters(predictions.part(first, stop)) if chunk.texts else []
        for at, (sentence, own, raw) in enumerate(zip(gold, predicted, raws, strict=True)):
            index, tokens = first + at, sentence.tokens
            row = {
                "id": sentence.id or str(index),
                "document": sentence.document,
                "tokens": sentence.tokens,
                "references": span_records(sentence.spans, sentence.kinds),
                "spans": predicted_records(own.spans),
                "unplaced": unplaced_records(own.loose),
                **({} if sentence.tags is None else {"reference_tags": sentence.tags}),
                **({"fields": sentence.fields} if sentence.fields else {}),
                **raw,
            }
            if chunk.texts:
                row["text"] = chunk.texts[at]
                row["character_spans"] = predicted_records(in_characters[at])
            if distribution := row.pop(DISTRIBUTION, None):
                starts: Sequence[int] = range(len(tokens))
                if TEXT_TAGS in raw:
                    starts = [start for start, _ in find_tokens(raw["text"], tokens) or ()]
                row[REFERENCE_PROBABILITIES] = probabilities.of(distribution, starts, flat[at])
            yield row
        first = stop


def stored_sentence(row: Any, path: Path, number: int) -> Sentence:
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
    if tokens and not row.keys() & PREDICTION_KEYS:
        raise InputError(f"{where} has no prediction. Copy the run folder again.")
    if (found := row.get(REFERENCE_PROBABILITIES)) is not None:
        is_list = isinstance(found, list) and len(found) == len(tokens)
        if not is_list or not set(map(type, found)) <= {float, int, type(None)}:
            raise InputError(f"{where} does not have one probability per token. Copy it again.")
    text = row.get("text")
    if text is not None or row.keys() & {TEXT_TAGS, TEXT_SPANS}:
        if not isinstance(text, str) or find_tokens(text, tokens) is None:
            raise InputError(f"{where}: the tokens do not spell the text. Copy the run again.")
    values = row.get("references")
    spans = read_span_row(values, where)
    kinds = {s: v["kind"] for s, v in zip(spans, values, strict=True) if v.get("kind")}
    name, document = row.get("id"), row.get("document")
    return Sentence(
        tokens,
        spans,
        row.get("reference_tags"),
        name,
        document,
        kinds or None,
        line=number,
        text=text if "character_spans" in row else None,  # or else it is the tokens joined
        fields=row["fields"] if isinstance(row.get("fields"), dict) else None,
    )
