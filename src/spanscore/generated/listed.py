"""Chooses an occurrence for each mention of a list, which says little or nothing of places."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence

from spanscore.annotation.folding import fold
from spanscore.generated.json_list import Listed
from spanscore.generated.source_text import SourceText


def place_listed(items: Sequence[Listed], source: SourceText) -> list[int | None]:
    """Where each item starts in the folded sentence."""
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
