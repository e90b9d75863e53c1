"""Finds where in the source sentence each generated mention belongs.

A mention is placed only where its folded text occurs; edit distance decides which occurrence.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from spanscore.annotation.folding import fold
from spanscore.annotation.spans import Span, extent_of, with_extras
from spanscore.generated import syntax
from spanscore.generated.json_list import Listed, parse_json_list
from spanscore.generated.source_text import SourceText

_CONTEXT = 32
_CANDIDATES = 16
_PREAMBLE = 2000


class Generated(NamedTuple):
    """A mention as the model wrote it. Unless `placed`, `span` is only the tokens it touches."""

    span: Span
    text: str
    placed: bool


def read_answer(
    output: str,
    source: SourceText,
    output_format: str,
    types: Collection[str],
    asked: str | None = None,
) -> list[Generated]:
    """The distinct mentions of one answer. `types` helps to tell a type from the text near it."""
    found: Iterator[Generated]
    if output_format == "json":
        items = parse_json_list(output, source, types, asked)
        found = (
            _generated(source, at, len(fold(item.text)), item.label, item.text)
            for item, at in zip(items, place_listed(items, source), strict=True)
        )
    else:
        if output_format == "markup":
            readings = [syntax.parse_markup(output, source, types)]
        else:
            # The source may itself contain '&amp;', and the model may or may not escape it.
            readings = [
                syntax.parse_xml(output, source, types, way)
                for way in (True, False)[: 1 + ("&" in output)]
            ]
        copies = [_Copy(text, mentions, source) for text, mentions in readings]
        found = (min(copies, key=_Copy.distance) if len(copies) > 1 else copies[0]).place()
    same: dict[object, list[Generated]] = {}
    for mention in found:
        text = "" if mention.placed else fold(mention.text[:_PREAMBLE])
        same.setdefault((mention.span, extent_of(mention.span), text), []).append(mention)
    distinct = []
    for repeats in same.values():
        # A multiset counts each item of a list, but a second copy of the sentence is no new item.
        counted = repeats if output_format == "json" else repeats[:1]
        span = with_extras(repeats[-1].span, written=tuple(mention.text for mention in counted))
        distinct.append(repeats[-1]._replace(span=span))
    return distinct


def _generated(
    source: SourceText, start: int | None, size: int, label: str, text: str
) -> Generated:
    if start is None:
        return Generated(Span(0, 0, label), text.strip(), False)
    span, is_placed = source.place(start, start + size, label)
    return Generated(span, text.strip(), is_placed)


class _Copy:
    """A model's copy of the sentence, perhaps with changes, remarks and repetitions."""

    def __init__(self, text: str, mentions: list[Span], source: SourceText) -> None:
        self.text, self.mentions, self.source = text, mentions, source
        cuts = sorted({0, len(text), *(edge for span in mentions for edge in span[:2])})
        pieces = [fold(text[start:end]) for start, end in pairwise(cuts)]
        self.folded = "".join(pieces)
        self.position = dict(zip(cuts, accumulate(map(len, pieces), initial=0), strict=True))
        # Aligning no more than this keeps the time linear when a model loops.
        self.head = self.folded[: 2 * len(source.folded) + _PREAMBLE]

    def distance(self) -> int:
        return int(Levenshtein.distance(self.head, self.source.folded))

    def place(self) -> Iterator[Generated]:
        size, taken = len(self.source.folded), set[tuple[int, int]]()
        copies, at = [], self.folded.find(self.source.folded) if size else -1
        while at >= 0:
            copies.append(at)
            at = self.folded.find(self.source.folded, at + size)
        for mention in self.mentions:
            start, end = self.position[mention.start], self.position[mention.end]
            copy = bisect_right(copies, start) - 1
            if start == end or end - start > size:
                found = None
            elif copy >= 0 and end <= copies[copy] + size:
                found = start - copies[copy]
            else:
                # After a whole copy, the model is starting the sentence again.
                begin = min(copies[copy] + size, start) if copy >= 0 else 0
                found = self._best_occurrence(begin, start, end, taken)
            if found is not None:
                taken.add((found, end - start))
            text = self.text[mention.start : min(mention.end, mention.start + _PREAMBLE)]
            yield _generated(self.source, found, end - start, mention.label, text)

    def _best_occurrence(
        self, begin: int, start: int, end: int, taken: set[tuple[int, int]]
    ) -> int | None:
        candidates = self.source.occurrences(self.folded[start:end])
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        size, expected = end - start, start - begin if begin else self._aligned(start)
        nearest = bisect_left(candidates, expected)
        candidates = candidates[max(nearest - _CANDIDATES, 0) : nearest + _CANDIDATES]

        def merit(at: int) -> tuple[int, ...]:
            whole, free = self.source.is_whole_tokens(at, at + size), (at, size) not in taken
            agreement = self._agreement(begin, start, end, at)
            # An occurrence that the alignment chose outweighs a few letters that happen to agree.
            return agreement + 4 * (at == expected) + 4 * whole + 4 * free, -abs(at - expected)

        return max(candidates, key=merit)

    def _agreement(self, begin: int, start: int, end: int, at: int) -> int:
        """How well the text around a mention matches the text around an occurrence."""
        copy, source, stop = self.folded, self.source.folded, at + end - start
        left = min(_CONTEXT, start - begin, at)
        right = min(_CONTEXT, len(copy) - end, len(source) - stop)
        sides = (
            (copy[start - left : start], source[at - left : at], Postfix),
            (copy[end : end + right], source[stop : stop + right], Prefix),
        )
        return sum(
            max(len(a) - 2 * Levenshtein.distance(a, b), 0) + adjacent.similarity(a, b)
            for a, b, adjacent in sides
        )

    @cached_property
    def _blocks(self) -> list[tuple[int, int]]:
        operations = Levenshtein.editops(self.head, self.source.folded)
        return [(0, 0), *((block.a, block.b) for block in operations.as_matching_blocks())]

    def _aligned(self, position: int) -> int:
        copy, source = self._blocks[bisect_left(self._blocks, (position + 1,)) - 1]
        return source + position - copy


def place_listed(items: Sequence[Listed], source: SourceText) -> list[int | None]:
    """Where each item starts in the folded sentence. A list says little or nothing of places."""
    names = [fold(item.text) for item in items]
    pinned = [_at_offsets(item, name, source) for item, name in zip(items, names, strict=True)]
    options = {text: _options(text, source) for text in {item.text for item in items}}
    places = _in_order(items, names, pinned, options)
    # A name lies inside a longer one only if it is listed more often than it stands alone.
    longest = [0] * len(source.folded)
    for size, at in sorted(
        {(len(n), at) for n, at in zip(names, places, strict=True) if at is not None}
    ):
        longest[at : at + size] = [size] * size
    listed = Counter(item.text for item, at in zip(items, pinned, strict=True) if at is None)
    taken = set(zip(names, pinned, strict=True))
    for text, count in listed.items():
        name = fold(text)
        alone = [
            at
            for at in options[text]
            if max(longest[at : at + len(name)]) <= len(name) and (name, at) not in taken
        ]
        if len(alone) >= count:
            options[text] = alone
    return _in_order(items, names, pinned, options)


def _in_order(
    items: Sequence[Listed],
    names: Sequence[str],
    pinned: Sequence[int | None],
    options: dict[str, list[int]],
) -> list[int | None]:
    """Each item takes the next free occurrence after the item before it, or else the first."""
    taken: dict[str, set[int]] = defaultdict(set)
    last: dict[str, int] = {}
    for name, at in zip(names, pinned, strict=True):
        if at is not None:
            taken[name].add(at)
            last[name] = at
    places, cursor, used_up = [], 0, set()
    for item, name, found in zip(items, names, pinned, strict=True):
        if found is None and item.text not in used_up:
            candidates = options[item.text]
            first = bisect_left(candidates, cursor)
            turn = (candidates[(first + step) % len(candidates)] for step in range(len(candidates)))
            if (found := next((at for at in turn if at not in taken[name]), None)) is None:
                used_up.add(item.text)
        found = last.get(name) if found is None else found
        if found is not None:
            taken[name].add(found)
            last[name], cursor = found, found + len(name)
        places.append(found)
    return places


def _at_offsets(item: Listed, name: str, source: SourceText) -> int | None:
    """Offsets count characters or tokens, with either kind of end. Models often miscount."""
    if item.start is None or not name:
        return None
    start, end, readings = item.start, item.end, [source.folded_position(item.start)]
    if end is not None and start < len(source.edges):
        if source.edges[start] + len(name) in source.edges[end : end + 2]:
            counts_characters = end - start in (len(item.text), len(item.text) - 1)
            readings.insert(counts_characters, source.edges[start])
    fitting = [at for at in readings if source.folded.startswith(name, at)]
    return next((at for at in fitting if source.is_whole_tokens(at, at + len(name))), None)


def _options(text: str, source: SourceText) -> list[int]:
    """Occurrences spelt as written if there are any, else whole tokens, else all."""
    folded = fold(text)
    every = source.occurrences(folded)
    whole = [at for at in every if source.is_whole_tokens(at, at + len(folded))]

    def spelling(at: int) -> str:
        return "".join(
            "".join(source.tokens[slice(*source.token_range(at, at + len(folded)))]).split()
        )

    return [at for at in whole if spelling(at) == "".join(text.split())] or whole or every
