"""Checks that a record's spans and its tags are one annotation, written twice.

If only one of them was edited, or filled with predictions, reading the other gives a wrong score.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from spanscore.annotation.corpus import Sentence
from spanscore.annotation.decoding import decode_leniently
from spanscore.annotation.encoding import encode
from spanscore.annotation.spans import SpanTable
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError


def first_disagreement(pairs: Sequence[tuple[Sentence, list[Any]]]) -> Sentence | None:
    """The first sentence whose tags mark other mentions than its spans."""
    # Tags can show only one layer of nested spans, and it is not known which.
    pairs = [(row, tags) for row, tags in pairs if len(tags) == len(row.tokens) and _is_flat(row)]
    if not pairs:
        return None
    spans = SpanTable.from_rows([row.spans for row, _ in pairs])
    tags = Tags.from_rows([tags for _, tags in pairs])
    if not all(isinstance(name, str) for name in tags.names):
        # An id without a name means what the spans say where it first occurs.
        expected = encode(spans, tags.offsets)
        names: dict[int, str] = {}
        for tag_id, other in zip(tags.ids.tolist(), expected.ids.tolist(), strict=True):
            names.setdefault(tag_id, expected.names[other])
        tags = Tags(
            tags.ids, tuple(names.get(i, "O") for i in range(len(tags.names))), tags.offsets
        )
    try:
        marked = decode_leniently(tags, "tags").rows()
    except InputError:
        return None  # these are not entity tags
    rows = zip(pairs, marked, spans.rows(), strict=True)
    return next((row for (row, _), found, said in rows if found != said), None)


def _is_flat(sentence: Sentence) -> bool:
    spans = sorted(set(sentence.spans))
    if any(len(span.fragments) > 1 for span in spans):
        return False
    return all(left.end <= right.start for left, right in pairwise(spans))
