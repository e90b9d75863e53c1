"""Cuts a text with character spans into sentences and tokens without losing a mention."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from spanscore.annotation.arrays import Array, row_of
from spanscore.annotation.characters import Extent, TokenGrid, tokenize, trimmed_fragments
from spanscore.annotation.corpus import Corpus, Sentence, Words
from spanscore.annotation.spans import Span, span_over
from spanscore.annotation.text_arrays import Texts
from spanscore.formats.standoff.mentions import StatedMentions


def tokenize_around(text: str, spans: Iterable[Span]) -> list[Extent]:
    fragments = (extent for span in spans for extent in trimmed_fragments(text, span.fragments))
    return tokenize(text, chain.from_iterable(fragments))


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
    kept = np.array([s[:2] for s in (*placed, *(grid.place(s)[0] for s in unbroken))], np.int64)
    starts = np.array([start for start, _ in extents], np.int64)
    cuts = _free_cuts(starts, np.fromiter(breaks, np.int64), *kept.reshape(-1, 2).T)
    edges = np.union1d(cuts, [0, len(extents)]).tolist()
    ordered = sorted(placed)
    sentences = []
    for first, stop in pairwise(edges):
        inside = ordered[bisect_left(ordered, (first,)) : bisect_left(ordered, (stop,))]
        local = [
            span_over([(s.start - first, s.end - first)], s.label, kind=placed[s] or None)
            for s in inside
        ]
        tokens = [text[start:end] for start, end in extents[first:stop]]
        written = text[extents[first][0] : extents[stop - 1][1]]
        sentences.append(Sentence(tokens, local, text=written))
    return sentences


def cut_into_tokens(source: str, texts: Texts, mentions: StatedMentions) -> Corpus:
    """A sentence for each text. The mentions are in characters, and checked."""
    starts, ends, placed = _tokens_around(texts, mentions)
    edges = np.searchsorted(starts, texts.origins)
    return _corpus(source, texts.token_lines(starts, ends), edges, placed, list(texts.texts))


def cut_at_lines(source: str, texts: Texts, mentions: StatedMentions) -> tuple[Corpus, Array]:
    """A sentence for each line, unless a mention crosses it, and the text that each is from."""
    starts, ends, placed = _tokens_around(texts, mentions)
    breaks = np.flatnonzero((texts.codes == ord("\n")) | (texts.codes == ord("\r")))
    cuts = _free_cuts(starts, breaks, *placed.hulls())
    edges = np.union1d(cuts, np.searchsorted(starts, texts.origins))
    first, last = starts[edges[:-1]], ends[edges[1:] - 1]
    lines = list(map(texts.joined.__getitem__, map(slice, first.tolist(), last.tolist())))
    corpus = _corpus(source, texts.token_lines(starts, ends), edges, placed, lines)
    return corpus, row_of(texts.origins, first)


def _tokens_around(texts: Texts, mentions: StatedMentions) -> tuple[Array, Array, StatedMentions]:
    """The tokens' starts and ends, and the mentions in tokens that count through all texts."""
    edges = texts.origins[mentions.row] + np.stack([mentions.start, mentions.end])
    starts, ends = texts.tokens(edges)
    return starts, ends, mentions.at(*np.searchsorted(starts, edges))


def _corpus(
    source: str, lines: str, edges: Array, placed: StatedMentions, texts: list[str]
) -> Corpus:
    row = row_of(edges, placed.start)
    local = replace(placed, row=row, start=placed.start - edges[row], end=placed.end - edges[row])
    words = Words(lines.encode()) if lines else None
    return Corpus(source, edges, local.table(len(texts)), words, tokens_given=False, texts=texts)


def _free_cuts(starts: Array, breaks: Array, first: Array, stop: Array) -> Array:
    """The token that follows each break, unless it is inside a span from `first` to `stop`."""
    cuts = np.searchsorted(starts, breaks)
    opened = np.searchsorted(np.sort(first[first < stop]), cuts)
    closed = np.searchsorted(np.sort(stop[first < stop]), cuts, side="right")
    return np.asarray(cuts[opened == closed])
