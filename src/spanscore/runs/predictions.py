"""What a system predicts for one sentence, and the keys under which a run stores it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from spanscore.annotation.characters import Extent
from spanscore.annotation.span_records import (
    read_span_row,
    read_unplaced,
    span_records,
    unplaced_records,
    without_none,
)
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, quoted
from spanscore.generated.replies import Reply

Row = Mapping[str, Any]
# Start, end, tag and confidence.
TextTag = tuple[int, int, str, float | None]


class OtherAggregations(NamedTuple):
    """The tags that a tagger would have given the text with each of its other aggregations."""

    text: str
    tags: Mapping[str, Sequence[TextTag]]


class TokenTags(NamedTuple):
    """`distribution` has the probabilities of all labels, as `runs.probabilities` packs them."""

    tags: Sequence[Any]
    confidences: Sequence[float | None] | None = None
    distribution: Row | None = None
    others: OtherAggregations | None = None


class TokenSpans(NamedTuple):
    """`loose` are the mentions that cut a token, or have no place at all."""

    spans: Sequence[Span] = ()
    loose: Sequence[Span] = ()


class TextTags(NamedTuple):
    """Tags on stretches of a text. They stay tags, so that any repair can read them."""

    text: str
    tags: Sequence[TextTag]
    distribution: Row | None = None
    others: OtherAggregations | None = None


class TextSpans(NamedTuple):
    text: str
    spans: Sequence[Span]


class Failure(NamedTuple):
    """A sentence got no prediction, and is asked for again when the run resumes."""

    reason: str


Prediction = TokenTags | TokenSpans | TextTags | TextSpans | Reply


def text_tags(
    extents: Iterable[Extent], tags: Iterable[str], confidences: Iterable[float | None]
) -> list[TextTag]:
    """A stretch of `O` becomes one entry."""
    found: list[TextTag] = []
    for (start, end), tag, confidence in zip(extents, tags, confidences, strict=False):
        if tag != "O":
            found.append((start, end, tag, confidence))
        elif not found or found[-1][2] != "O":
            found.append((start, end, tag, None))
        else:
            found[-1] = (found[-1][0], end, tag, None)
    return found


def to_row(prediction: Prediction) -> dict[str, Any]:
    match prediction:
        case Reply():
            return prediction.to_row()
        case TokenSpans(spans, loose):
            return {"raw_spans": span_records(spans), "raw_unplaced": unplaced_records(loose)}
        case TextSpans(text, spans):
            return {"text": text, "text_spans": span_records(spans)}
        case TokenTags():
            row = without_none(tags=prediction.tags, confidences=prediction.confidences)
        case TextTags():
            row = {"text": prediction.text, "text_tags": prediction.tags}
    if others := prediction.others:
        row |= {"text": others.text, "other_aggregations": others.tags}
    return row | without_none(distribution=prediction.distribution)


def from_row(row: Row, where: str) -> Prediction | None:
    """`None` if the row has no prediction, as that of a sentence without tokens need not."""
    if "output" in row:
        return Reply.from_row(row)
    others = None
    if stored := row.get("other_aggregations"):
        tags = {name: _text_tags(units, where) for name, units in stored.items()}
        others = OtherAggregations(row["text"], tags)
    if row.get("tags") is not None:
        confidences = row.get("confidences") or None
        if confidences is not None and not is_number_per_token(confidences, len(row["tags"])):
            raise InputError(f"{where} does not have one confidence per tag. Copy the run again.")
        return TokenTags(row["tags"], confidences, row.get("distribution"), others)
    if "text_tags" in row:
        units = _text_tags(row["text_tags"], where)
        return TextTags(row["text"], units, row.get("distribution"), others)
    if "text_spans" in row:
        return TextSpans(row["text"], read_span_row(row["text_spans"], where))
    if "raw_spans" in row:
        loose = read_unplaced(row.get("raw_unplaced", []), where)
        return TokenSpans(read_span_row(row["raw_spans"], where), loose)
    return None


def is_number_per_token(values: Any, tokens: int) -> bool:
    is_list = isinstance(values, list) and len(values) == tokens
    return is_list and set(map(type, values)) <= {float, int, type(None)}


def _text_tags(units: Any, where: str) -> list[TextTag]:
    for unit in units if isinstance(units, list) else [units]:
        match unit:
            case [int(), int(), str(), None | int() | float()]:
                continue
        raise InputError(f"{where}: {quoted(unit)} is no tag on a text. Copy the run again.")
    return list(units)
