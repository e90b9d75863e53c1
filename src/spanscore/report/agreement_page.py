"""One self-contained HTML file with annotators' agreement, and their versions of each dispute."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import PurePath
from typing import NamedTuple

from spanscore.analysis.agreement import Agreement
from spanscore.annotation.characters import Extent
from spanscore.annotation.review import Question
from spanscore.annotation.spans import Span
from spanscore.report.views.templates import render

_CONTEXT_CHARACTERS = 100


class Stretch(NamedTuple):
    """Text between two edges of mentions. `kind` is a style, and `types` end with this piece."""

    text: str
    kind: str | None = None
    types: Sequence[str] = ()


class Passage(NamedTuple):
    sentence: int
    about: str
    versions: dict[str, list[Stretch]]


def render_agreement(agreement: Agreement, disputes: Sequence[Question]) -> str:
    return render(
        "agreement.html",
        title=f"Agreement of {len(agreement.annotators)} annotators",
        agreement=agreement,
        passages=[passage for dispute in disputes for passage in _passages(dispute)],
    )


def _passages(dispute: Question) -> Iterator[Passage]:
    place = dispute.notes["place"]
    about = " · ".join(filter(None, [dispute.id, place and PurePath(place).name]))
    for window in _windows(dispute):
        versions = {
            name: list(_pieces(dispute, spans, window)) for name, spans in dispute.versions.items()
        }
        yield Passage(dispute.sentence, about, versions)


def _windows(dispute: Question) -> list[Extent]:
    """The stretches around the disputed mentions, since a sentence may be a whole document."""
    text, windows = dispute.text, list[Extent]()
    given = {span for spans in dispute.versions.values() for span in spans}
    for span in sorted(given.difference(dispute.mentions)):
        start = max(span.start - _CONTEXT_CHARACTERS, 0)
        end = min(span.end + _CONTEXT_CHARACTERS, len(text))
        if windows and span.start < windows[-1][1]:
            start, reach = windows.pop()
            end = max(end, reach)
        windows.append((start, end))
    return windows


def _pieces(dispute: Question, spans: Sequence[Span], window: Extent) -> Iterator[Stretch]:
    first, stop = window
    spans = [span for span in spans if span.start < stop and span.end > first]
    edges = {min(max(edge, first), stop) for span in spans for edge in chain(*span.fragments)}
    if first:
        yield Stretch("…")
    for start, end in pairwise(sorted({first, stop, *edges})):
        around = [span for span in spans if any(a < end and b > start for a, b in span.fragments)]
        is_disputed = any(span not in dispute.mentions for span in around)
        kind = "wrong_type wanted" if is_disputed else "gold" if around else None
        text = re.sub(r"\s+", " ", dispute.text[start:end])
        yield Stretch(text, kind, [s.label for s in around if s.end == end])
    if stop < len(dispute.text):
        yield Stretch("…")
