"""Cuts a text with character spans into sentences and tokens without losing a mention."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise

from spanscore.annotation.characters import Extent, TokenGrid, tokenize, trim
from spanscore.annotation.corpus import Sentence
from spanscore.annotation.spans import Span
from spanscore.errors import InputError


def check_extent(text: str, span: Span, where: str) -> None:
    if span.end > len(text):
        raise InputError(
            f"{where}: the span from {span.start} to {span.end} ends beyond the text, which has "
            f"{len(text)} characters. Count characters, not bytes, and make the end exclusive."
        )
    if not range(*trim(text, span.start, span.end)):
        raise InputError(
            f"{where}: the span from {span.start} to {span.end} covers only whitespace. "
            "Correct its offsets or remove it."
        )


def tokenize_around(text: str, spans: Iterable[Span]) -> list[Extent]:
    return tokenize(text, (edge for span in spans for edge in trim(text, span.start, span.end)))


def cut_sentences(
    text: str,
    extents: Sequence[Extent],
    mentions: Mapping[Span, str | None],
    breaks: Iterable[int] = (),
    unbroken: Iterable[Span] = (),
) -> list[Sentence]:
    """Sentences that end at `breaks`, except inside one of `mentions` or `unbroken`.

    `mentions` maps each character span, whose edges must be token edges, to its kind.
    """
    grid = TokenGrid(text, extents)
    placed = {grid.place(span)[0]: kind for span, kind in mentions.items()}
    depth = [0] * (len(extents) + 2)
    for span in (*placed, *(grid.place(span)[0] for span in unbroken)):
        if span.end > span.start + 1:
            depth[span.start + 1] += 1
            depth[span.end] -= 1
    covered = list(accumulate(depth))
    starts = [start for start, _ in extents]
    cuts = {bisect_left(starts, position) for position in breaks}
    edges = sorted({0, len(extents), *(cut for cut in cuts if not covered[cut])})
    ordered = sorted(placed)
    sentences = []
    for first, stop in pairwise(edges):
        own = ordered[bisect_left(ordered, (first,)) : bisect_left(ordered, (stop,))]
        local = {Span(s.start - first, s.end - first, s.label): placed[s] for s in own}
        kinds = {span: kind for span, kind in local.items() if kind}
        tokens = [text[start:end] for start, end in extents[first:stop]]
        own_text = text[extents[first][0] : extents[stop - 1][1]]
        sentences.append(Sentence(tokens, list(local), kinds=kinds or None, text=own_text))
    return sentences
