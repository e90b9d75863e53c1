"""Lines up several annotations of one corpus, of which each may cover only some sentences."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain, groupby, pairwise, product
from typing import NamedTuple

import numpy as np

from spanscore.analysis.panel import Annotator, Panel
from spanscore.annotation.arrays import Array, offsets_of, places_of, split_rows
from spanscore.annotation.corpus import Corpus, Words
from spanscore.annotation.folding import without_whitespace
from spanscore.annotation.span_table import SpanTable
from spanscore.errors import InputError, counted, listing, warn
from spanscore.evaluation.ids import given_ids
from spanscore.evaluation.paired import Predictions
from spanscore.evaluation.pairing import has_same_tokens, pair
from spanscore.evaluation.projection import projected
from spanscore.scoring.options import Options


class AnnotatorRows(NamedTuple):
    """One annotator's sentences, and the numbers of the same text's sentences among all."""

    corpus: Corpus
    sentences: Array


def by_id(corpora: Mapping[str, Corpus]) -> dict[str, AnnotatorRows]:
    """For the annotators of one file, whose records have the same ids. Its order is kept."""
    lines: dict[Hashable, int] = {}
    for corpus in corpora.values():
        known = np.zeros(1) if corpus.lines is None else corpus.lines
        first = known.take(corpus.offsets[:-1], mode="clip").tolist()
        lines |= zip(corpus.ids or (), first, strict=True)
    number = {name: index for index, name in enumerate(sorted(lines, key=lines.__getitem__))}
    return {
        name: AnnotatorRows(corpus, np.array([number[key] for key in corpus.ids or ()]))
        for name, corpus in corpora.items()
    }


def by_text(corpora: Mapping[str, Corpus]) -> dict[str, AnnotatorRows]:
    """For separate files, whose ids need not agree. The longest one gives the order."""
    if all(has_same_tokens(first, second) for first, second in pairwise(corpora.values())):
        return {
            name: AnnotatorRows(corpus, np.arange(len(corpus))) for name, corpus in corpora.items()
        }
    corpora = _with_common_breaks(corpora)
    known = _identities(max(corpora.values(), key=lambda corpus: corpus.offsets[-1]))
    layers = {name: AnnotatorRows(corpus, _find(corpus, known)) for name, corpus in corpora.items()}
    readers = np.bincount(np.concatenate([sentences for _, sentences in layers.values()]))
    lone = [
        f"{corpus.place(corpus.offsets[alone[0]])} ({counted(len(alone), 'such sentence')})"
        for corpus, sentences in layers.values()
        if len(alone := np.flatnonzero(readers[sentences[: len(corpus)]] == 1))
    ]
    if len(lone) > 1 and readers.max() > 1:
        warn(
            f"Some sentences are in one annotator's data alone, so no pair is measured on them: "
            f"{listing(lone, 3)}. If others saw them too, their text or their breaks differ."
        )
    return layers


def panel_of(
    text: Sequence[AnnotatorRows],
    layers: Mapping[str, AnnotatorRows],
    mentions: Mapping[str, SpanTable],
) -> Panel:
    """Everybody's `mentions` on one set of tokens. `text` also has sentences that nobody saw."""

    def placed_on(corpus: Corpus) -> dict[str, SpanTable]:
        return {name: _placed(layer, mentions[name], corpus) for name, layer in layers.items()}

    common = _union(text)
    placed = placed_on(common)
    if any("extent" in table.extras for table in placed.values()):
        placed = placed_on(common := _cut_at_mentions(common, list(placed.values())))
    annotators = {}
    for name, table in placed.items():
        lengths = np.diff(common.offsets)[table.sentence] if common.offsets[-1] else np.inf
        for row in np.flatnonzero((table.loose > 0) | (table.end > lengths))[:1]:
            raise InputError(
                f"A mention of {name} does not fit into the sentence at "
                f"{common.place(common.offsets[table.sentence[row]])}. Give all annotators the "
                "same sentence breaks, and count the same positions."
            )
        seen = np.zeros(len(common), bool)
        seen[layers[name].sentences] = True
        annotators[name] = Annotator(table, seen)
    return Panel.of(common, annotators)


class _Identity(NamedTuple):
    text: str
    id: str | None
    document: str | None


# The two sides' versions of each text that both have exactly once.
Pairs = list[tuple[_Identity, _Identity]]


def _identities(corpus: Corpus) -> list[_Identity]:
    blank = [None] * len(corpus)
    texts = map(without_whitespace, corpus.tokens())
    return list(map(_Identity, texts, given_ids(corpus) or blank, corpus.documents or blank))


def _with_common_breaks(corpora: Mapping[str, Corpus]) -> dict[str, Corpus]:
    """A document is cut at its lines, unless a mention crosses one. That must hold for all."""
    starts: dict[str, list[tuple[str, int]]] = {}  # each sentence's document, and its place there
    cuts: Counter[tuple[str, int]] = Counter()
    for name, corpus in corpora.items():
        if corpus.documents and corpus.texts and corpus.lines is None and not corpus.tokens_given:
            starts[name] = []
            for _, rows in groupby(_identities(corpus), lambda row: row.document):
                lines = [row.text for row in rows]
                starts[name] += product(
                    ["".join(lines)], accumulate(map(len, lines[:-1]), initial=0)
                )
            cuts.update(set(starts[name]))
    joined = {
        name: _joined(
            corpora[name], np.array([cuts[text, at] == cuts[text, 0] for text, at in places])
        )
        for name, places in starts.items()
    }
    return {**corpora, **joined}


def _joined(corpus: Corpus, opens: Array) -> Corpus:
    """Each sentence that `opens` none of its own goes on the one before."""
    if opens.all():
        return corpus
    first, number = np.flatnonzero(opens), np.cumsum(opens) - 1
    edges = np.append(first, len(corpus))
    shifts = corpus.offsets[:-1] - corpus.offsets[first][number]

    def move(spans: SpanTable) -> SpanTable:
        start, end = (edge + shifts[spans.sentence] for edge in (spans.start, spans.end))
        return replace(
            spans, size=len(first), sentence=number[spans.sentence], start=start, end=end
        )

    return replace(
        corpus.select(first.tolist()),
        offsets=corpus.offsets[edges],
        annotation=corpus.spans.moved(move),
        words=corpus.words,
        texts=list(map("\n".join, split_rows(corpus.texts or [], edges))),
    )


def _find(corpus: Corpus, known: list[_Identity]) -> Array:
    """Each sentence's number in `known`, to which the new ones are added.

    The ids and documents decide too, if the two sides share them. Of several sentences that fit,
    the nearest to its neighbours is taken.
    """
    rows = _identities(corpus)
    if "".join(row.text for row in rows) == "".join(row.text for row in known):
        return np.arange(len(known))  # perhaps with other sentence breaks
    here, there = (places_of(row.text for row in side) for side in (rows, known))
    unique = {
        numbers[0]: there[text][0]
        for text, numbers in here.items()
        if len(numbers) == len(there.get(text, ())) == 1
    }
    pairs = [(rows[index], known[number]) for index, number in unique.items()]
    shares_ids = all(ours.id == theirs.id for ours, theirs in pairs)
    shares_documents = _share_documents(pairs, rows, known)
    if not corpus.documents:
        _check_other_ids(pairs, corpus.source)

    def key(row: _Identity) -> _Identity:
        name, document = row.id if shares_ids else None, row.document if shares_documents else None
        return _Identity(row.text, name, document)

    free = places_of(map(key, known))
    found, shift = [], next((number - index for index, number in unique.items()), 0)
    for index, row in enumerate(rows):
        if candidates := free.get(key(row)):
            nearest = min(bisect_left(candidates, index + shift), len(candidates) - 1)
            found.append(candidates.pop(nearest))
            shift = found[-1] - index
        else:
            found.append(len(known))
            known.append(row)
    return np.array(found)


def _check_other_ids(pairs: Pairs, source: str) -> None:
    """Where most ids agree, one that does not may belong to another sentence."""
    renamed = [(ours.id, theirs.id) for ours, theirs in pairs if ours.id != theirs.id]
    if 0 < len(renamed) < len(pairs) / 2:
        ours, theirs = renamed[0]
        warn(
            f"{source} has {counted(len(renamed), 'sentence')} with another's text under "
            f"another id, such as {ours!r} and {theirs!r}. They count as one. If they are two, "
            "give the records documents."
        )


def _share_documents(pairs: Pairs, rows: list[_Identity], known: list[_Identity]) -> bool:
    """Whether the sides name documents alike. A text may recur by chance in an unrelated one."""
    differing = [(a.document, b.document) for a, b in pairs if a.document != b.document]
    if len(differing) in (0, len(pairs)):
        return not differing
    # Where documents are only numbered differently, they have most of their texts in common.
    here, there = _texts_by_document(rows), _texts_by_document(known)
    alike = sum(
        count
        for (a, b), count in Counter(differing).items()
        if 2 * len(here[a] & there[b]) > min(len(here[a]), len(there[b]))
    )
    return 2 * alike < len(differing)


def _texts_by_document(rows: list[_Identity]) -> dict[str | None, set[str]]:
    texts = defaultdict(set)
    for row in rows:
        texts[row.document].add(row.text)
    return texts


def _union(layers: Sequence[AnnotatorRows]) -> Corpus:
    """Every sentence once, from the layer that knows most about its tokens."""

    def merit(layer: AnnotatorRows) -> tuple[bool, bool, int]:
        return layer.corpus.words is not None, layer.corpus.tokens_given, layer.corpus.offsets[-1]

    is_missing = np.ones(max(layer.sentences.max(initial=0) for layer in layers) + 1, bool)
    parts, numbers = [], []
    for corpus, sentences in sorted(layers, key=merit, reverse=True):
        if len(corpus) == len(sentences) and len(new := np.flatnonzero(is_missing[sentences])):
            parts.append(_selected(corpus, new))
            numbers.append(sentences[new])
            is_missing[sentences] = False
    blank = [replace(part, annotation=SpanTable.blank(len(part))) for part in parts]
    common = _selected(Corpus.join(blank), np.argsort(np.concatenate(numbers)))
    if len({part.source for part in parts}) > 1:  # its lines would be those of several files
        return replace(common, source="", lines=None)
    return common


def _selected(corpus: Corpus, sentences: Array) -> Corpus:
    is_whole = np.array_equal(sentences, np.arange(len(corpus)))
    return corpus if is_whole else corpus.select(sentences.tolist())


def _placed(layer: AnnotatorRows, mentions: SpanTable, common: Corpus) -> SpanTable:
    """A layer's mentions on the common sentences and tokens."""
    seen, theirs = (
        replace(corpus, ids=None, documents=None)  # their order is settled
        for corpus in (_selected(common, layer.sentences), layer.corpus)
    )
    if pair(seen, [Predictions(theirs)]).is_recut:
        mentions = projected(replace(theirs, annotation=mentions), seen, Options()).spans
    moved = replace(mentions, size=len(common), sentence=layer.sentences[mentions.sentence])
    return moved if (np.diff(layer.sentences) > 0).all() else moved.normalised()


def _cut_at_mentions(corpus: Corpus, tables: Sequence[SpanTable]) -> Corpus:
    """Raw text is cut wherever any annotator's mention begins or ends inside a token."""
    cuts: dict[int, set[int]] = defaultdict(set)
    for table in tables:
        for sentence, extent in zip(table.sentence.tolist(), table.column("extent"), strict=True):
            cuts[sentence].update(chain.from_iterable(extent or ()))
    pieces = []
    for sentence, (text, extents) in enumerate(corpus.spelt()):
        for start, end in extents:
            edges = [
                start,
                *sorted(cut for cut in cuts.get(sentence, ()) if start < cut < end),
                end,
            ]
            pieces.append([text[left:right] for left, right in pairwise(edges)])
    counts = np.fromiter(map(len, pieces), np.int64)
    return replace(
        corpus,
        offsets=offsets_of(counts)[corpus.offsets],
        words=Words(list(chain.from_iterable(pieces))),
        lines=None if corpus.lines is None else np.repeat(corpus.lines, counts),
    )
