"""Where references contradict themselves. Finding that needs no model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.spans import Span, SpanTable

UNLABELLED = "(none)"

_Name = tuple[str, ...]
_ENDS = None  # the key under which a trie holds the name that ends there


@dataclass(frozen=True)
class Inconsistency:
    """One string, with the sentences in which it has each label."""

    text: str
    sentences: Mapping[str, list[int]]

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "sentences": dict(self.sentences)}


@dataclass(frozen=True)
class Inconsistencies:
    """Each list begins with the most lopsided cases, whose rare side is likeliest to be a slip."""

    different_types: list[Inconsistency]
    sometimes_unlabelled: list[Inconsistency]
    repeated_sentences: list[Inconsistency]


def find_inconsistencies(corpus: Corpus, mentions: SpanTable) -> Inconsistencies:
    tokens, rows, spelt = corpus.tokens(), mentions.rows(), corpus.spelt()
    places: dict[_Name, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    spellings: dict[_Name, str] = {}
    for index, (words, row, (text, extents)) in enumerate(zip(tokens, rows, spelt, strict=True)):
        for start, end, label in row:
            name = tuple(words[start:end])
            places[name][label].append(index)
            spellings.setdefault(name, text[extents[start][0] : extents[end - 1][1]])
    bare: dict[_Name, list[int]] = defaultdict(list)
    for name, index in _outside_mentions(list(places), tokens, rows):
        bare[name].append(index)

    versions: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, ((text, _), row) in enumerate(
        zip(spelt, corpus.in_characters(mentions), strict=True)
    ):
        version = ", ".join(f"{text[a:b]} [{a}:{b}] {label}" for a, b, label in row)
        versions[text][version or UNLABELLED].append(index)

    def lopsidedness(found: Inconsistency) -> float:
        sizes = sorted(map(len, found.sentences.values()))
        return (sizes[-1] + 1) / (sizes[0] + 1)

    def labelled_share(found: Inconsistency) -> float:
        return 1 - (len(found.sentences[UNLABELLED]) + 1) / (
            sum(map(len, found.sentences.values())) + 2
        )

    typed = (Inconsistency(spellings[n], own) for n, own in places.items() if len(own) > 1)
    missed = (Inconsistency(spellings[n], {**places[n], UNLABELLED: at}) for n, at in bare.items())
    repeated = (Inconsistency(text, own) for text, own in versions.items() if len(own) > 1)
    return Inconsistencies(
        sorted(typed, key=lopsidedness, reverse=True),
        sorted(missed, key=labelled_share, reverse=True),
        sorted(repeated, key=lopsidedness, reverse=True),
    )


def _outside_mentions(
    names: Sequence[_Name], tokens: Sequence[list[str]], rows: Sequence[list[Span]]
) -> Iterator[tuple[_Name, int]]:
    """Each occurrence of a name that no mention touches, with its sentence."""
    trie: dict[str | None, Any] = {}
    for name in names:
        node = trie
        for word in name:
            node = node.setdefault(word, {})
        node[_ENDS] = name
    for index, (words, row) in enumerate(zip(tokens, rows, strict=True)):
        taken = {at for start, end, _ in row for at in range(start, end)}
        for at in range(len(words)):
            node = trie
            while at < len(words) and at not in taken and words[at] in node:
                node, at = node[words[at]], at + 1
                if _ENDS in node:
                    yield node[_ENDS], index
