"""Changes to a text that carry its mentions along: case, typos, other names, or a function."""

from __future__ import annotations

import random
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from math import ceil
from typing import NamedTuple

from spanscore.annotation.characters import find_tokens, spelt, tokenize
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.spans import Span, moved
from spanscore.errors import InputError, choose, counted, quoted, setting, warn

CHANGES = ("lower", "upper", "typos", "names")

WordChange = Callable[[str], str]

_WORDS_PER_TYPO = 10
_LETTERS = re.compile(r"[^\W\d_]{3,}")


class Edit(NamedTuple):
    """Tokens `first` to `stop` become `tokens`, which a raw text spells as `text`."""

    first: int
    stop: int
    tokens: Sequence[str]
    text: str


def edited(sentence: Sentence, edits: Sequence[Edit]) -> Sentence:
    """The edits are in order, and none crosses another or the edge of a mention."""
    if not edits:
        return sentence
    stops = [edit.stop for edit in edits]
    growth = [len(edit.tokens) - (edit.stop - edit.first) for edit in edits]
    shifts = list(accumulate(growth, initial=0))

    def carried(span: Span) -> Span:
        edges = ([at + shifts[bisect_right(stops, at)] for at in pair] for pair in span.fragments)
        return moved(span, edges)

    tokens, text = list(sentence.tokens), sentence.text
    extents = find_tokens(text, tokens) if text else None
    for edit in reversed(edits):
        tokens[edit.first : edit.stop] = edit.tokens
        if text and extents:
            text = text[: extents[edit.first][0]] + edit.text + text[extents[edit.stop - 1][1] :]
    return replace(
        sentence,
        tokens=tokens,
        text=text if extents else None,
        spans=list(map(carried, sentence.spans)),
        tags=None if any(growth) else sentence.tags,
    )


def changed(
    sentences: Sequence[Sentence],
    change: str | WordChange,
    seed: int = 0,
    names: Mapping[str, Sequence[str]] | None = None,
) -> list[Sentence]:
    """`names` lists each type's new names. Without it, they are those of other mentions.

    A sentence that stays as it was is returned itself.
    """
    separator, generator = Corpus.from_sentences("", sentences).separator(), random.Random(seed)
    edits: Callable[[Sentence], Iterator[Edit]]
    if change == "names":
        edits = _NameSwaps(sentences, names, separator, generator).edits
    elif change == "typos":
        edits = partial(_typos, separator=separator, generator=generator)
    else:
        function = (
            {"lower": str.lower, "upper": str.upper}[change] if isinstance(change, str) else change
        )
        edits = partial(_changed_words, function=function, per_character=not separator)
    return [edited(sentence, list(edits(sentence))) for sentence in sentences]


def _respelt(sentence: Sentence, first: int, tokens: Sequence[str]) -> Iterator[Edit]:
    """An edit for each of the tokens from `first` on that differs."""
    for at, token in enumerate(tokens, first):
        if token != sentence.tokens[at]:
            yield Edit(at, at + 1, [token], token)


def _changed_words(sentence: Sentence, function: WordChange, per_character: bool) -> Iterator[Edit]:
    for first, stop in _words(sentence):
        pieces = sentence.tokens[first:stop]
        if not (word := "".join(pieces)).strip():
            continue
        if not isinstance(new := function(word), str) or not new.strip():
            raise InputError(
                f"A change turned {quoted(word)} into {quoted(new)}. It gets each word, and must "
                "return the text to put in its place."
            )
        cuts = list(accumulate(map(len, pieces[:-1])))
        if len(new) != len(word):
            if per_character and not sentence.text:
                continue  # the data must keep a token per character
            cuts = [len(function(word[:cut])) for cut in cuts]
        if all(pieces := [new[a:b] for a, b in pairwise([0, *cuts, len(new)])]):
            yield from _respelt(sentence, first, pieces)


def _words(sentence: Sentence) -> Iterator[tuple[int, int]]:
    """The tokens of each word. A raw text's are also cut at mentions, which no change may show."""
    starts = list(range(len(sentence.tokens)))
    if sentence.text:
        text, extents = spelt(sentence.tokens, sentence.text, " ")
        inside = {at for start, end in tokenize(text) for at in range(start + 1, end)}
        starts = [n for n in starts if extents[n][0] not in inside]
    return pairwise([*starts, len(sentence.tokens)])


def _typos(sentence: Sentence, separator: str, generator: random.Random) -> Iterator[Edit]:
    """Two neighbouring letters trade places in some words. A word keeps its first letter."""
    text, extents = spelt(sentence.tokens, sentence.text, separator)
    fragments = (pair for span in sentence.spans for pair in span.fragments)
    edges = {at for first, stop in fragments for at in (extents[first][0], extents[stop - 1][1])}
    places = (
        [at for at in range(word.start() + 2, word.end()) if text[at - 1] != text[at]]
        for word in _LETTERS.finditer(text)
    )
    words = list(filter(None, ([at for at in word if at not in edges] for word in places)))
    letters = list(text)
    for word in generator.sample(words, ceil(len(words) / _WORDS_PER_TYPO)):
        at = generator.choice(word)
        letters[at - 1], letters[at] = letters[at], letters[at - 1]
    return _respelt(sentence, 0, ["".join(letters[start:end]) for start, end in extents])


class _Name(NamedTuple):
    tokens: tuple[str, ...]
    text: str


class _NameSwaps:
    """Gives each mention another name of its type. Equal names stay equal within a document."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        listed: Mapping[str, Sequence[str]] | None,
        separator: str,
        generator: random.Random,
    ) -> None:
        self._separator, self._generator = separator, generator
        self._chosen: dict[tuple[object, str, _Name], _Name] = {}
        mentions = [mention for sentence in sentences for mention in self._mentions(sentence)]
        if tangled := sum(len(sentence.spans) for sentence in sentences) - len(mentions):
            warn(
                f"The names of {counted(tangled, 'mention')} are not swapped, since they have gaps "
                "or share words with another mention."
            )
        pools = defaultdict(set)
        if listed is None:
            for span, name in mentions:
                pools[span.label].add(name)
        types = sorted({span.label for sentence in sentences for span in sentence.spans})
        is_raw = any(sentence.text for sentence in sentences)
        for label, texts in (listed or {}).items():
            choose(f"type in {setting('names')}", label, types)
            pools[label] = {self._listed_name(text, is_raw) for text in texts}
        self._pools = {label: sorted(pool) for label, pool in pools.items()}

    def edits(self, sentence: Sentence) -> Iterator[Edit]:
        document = id(sentence) if sentence.document is None else sentence.document
        for span, name in self._mentions(sentence):
            if (key := (document, span.label, name)) not in self._chosen:
                pool = self._pools.get(span.label, [])
                drawn = self._generator.sample(pool, min(len(pool), 2))
                self._chosen[key] = next((other for other in drawn if other != name), name)
            if (new := self._chosen[key]) != name:
                yield Edit(span.start, span.end, *new)

    def _mentions(self, sentence: Sentence) -> Iterator[tuple[Span, _Name]]:
        """Those that can be replaced without losing another."""
        text, extents = spelt(sentence.tokens, sentence.text, self._separator)
        depth = Counter(at for span in sentence.spans for at in range(span.start, span.end))
        for span in sorted(sentence.spans):
            start, end, _ = span
            if len(span.fragments) == 1 and all(depth[at] == 1 for at in range(start, end)):
                spelling = text[extents[start][0] : extents[end - 1][1]]
                yield span, _Name(tuple(sentence.tokens[start:end]), spelling)

    def _listed_name(self, text: str, is_raw: bool) -> _Name:
        text = " ".join(text.split())
        if is_raw:
            return _Name(tuple(text[start:end] for start, end in tokenize(text)), text)
        return _Name(tuple(text.split() if self._separator else text), text)
