"""Where references contradict themselves. Finding that needs no model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any

import numpy as np

from spanscore.analysis.pairing import covered
from spanscore.annotation.arrays import Array, row_of
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.review import Excerpt, described
from spanscore.annotation.span_table import SpanTable
from spanscore.scoring.signature import sentence_digests

UNLABELLED = "(none)"

Labelled = dict[str, list[int]]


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
    # A word's number is the position at which it first stands.
    strings = corpus.words.strings() if corpus.words else []
    words = np.fromiter(map(dict[str, int]().setdefault, strings, count()), np.int64)
    typed, missed = [], []
    for text, labelled, unlabelled in _doubtful_names(corpus, words, mentions):
        if len(labelled) > 1:
            typed.append(Inconsistency(text, labelled))
        if unlabelled:
            missed.append(Inconsistency(text, {**labelled, UNLABELLED: unlabelled}))
    return Inconsistencies(
        sorted(typed, key=_lopsidedness, reverse=True),
        sorted(missed, key=_labelled_share, reverse=True),
        sorted(_repeated_sentences(corpus, words, mentions), key=_lopsidedness, reverse=True),
    )


def _lopsidedness(found: Inconsistency) -> float:
    sizes = sorted(map(len, found.sentences.values()))
    return (sizes[-1] + 1) / (sizes[0] + 1)


def _labelled_share(found: Inconsistency) -> float:
    total = sum(map(len, found.sentences.values()))
    return 1 - (len(found.sentences[UNLABELLED]) + 1) / (total + 2)


def _doubtful_names(
    corpus: Corpus, words: Array, mentions: SpanTable
) -> Iterator[tuple[str, Labelled, list[int]]]:
    """Each string with two types or none, with its sentences by type and those without one."""
    names, bare_names, positions = _find_names(words, corpus.offsets, mentions)
    unlabelled: dict[int, list[int]] = defaultdict(list)
    for name, sentence in _rows(bare_names, row_of(corpus.offsets, positions)):
        unlabelled[name].append(sentence)
    _, first, inverse = np.unique(names, return_index=True, return_inverse=True)
    retyped = names[mentions.type != mentions.type[first][inverse]]
    is_doubtful = np.isin(names, np.concatenate([retyped, bare_names]))
    labelled: dict[int, Labelled] = defaultdict(lambda: defaultdict(list))
    columns = (column[is_doubtful] for column in (names, mentions.type, mentions.sentence))
    for name, type_id, sentence in _rows(*columns):
        labelled[name][mentions.types[type_id]].append(sentence)
    examples = mentions.take(np.sort(first[is_doubtful[first]]))
    excerpt = Excerpt(corpus, np.unique(examples.sentence).tolist())
    rows = zip(excerpt.texts, excerpt.in_characters(examples), strict=True)
    texts = [text[span.start : span.end] for text, row in rows for span in row]
    for text, (name, by_type) in zip(texts, labelled.items(), strict=True):
        yield text, dict(by_type), unlabelled[name]


def _find_names(words: Array, offsets: Array, mentions: SpanTable) -> tuple[Array, Array, Array]:
    """A number for each mention's string; and the number and position of each occurrence of such
    a string that no mention touches.

    All mentions and all free positions walk down one trie together, a word at a time.
    """
    continues = np.append(~covered(mentions, offsets), False)
    positions = np.flatnonzero(continues)
    continues[offsets] = False
    starts, lengths = offsets[mentions.sentence] + mentions.start, mentions.end - mentions.start
    names, rows = np.zeros(len(mentions), np.int64), np.arange(len(mentions))
    nodes, first_node = np.zeros(len(positions), np.int64), 1
    found = [np.zeros((2, 0), np.int64)]
    for depth in range(lengths.max(initial=0)):
        rows = rows[lengths[rows] > depth]
        steps = names[rows] * len(words) + words[starts[rows] + depth]
        edges, taken = np.unique(steps, return_inverse=True)
        names[rows] = first_node + taken

        wanted = nodes * len(words) + words[positions + depth]
        goes_on = np.isin(wanted, edges)
        positions, nodes = positions[goes_on], first_node + edges.searchsorted(wanted[goes_on])
        is_name = np.isin(nodes, names[rows[lengths[rows] == depth + 1]])
        found.append(np.stack([nodes[is_name], positions[is_name]]))

        goes_on = continues[positions + depth + 1]
        positions, nodes, first_node = positions[goes_on], nodes[goes_on], first_node + len(edges)
    bare_names, bare_positions = np.concatenate(found, axis=1)
    return names, bare_names, bare_positions


def _repeated_sentences(corpus: Corpus, words: Array, mentions: SpanTable) -> list[Inconsistency]:
    packed = words.tobytes()
    tokens = [packed[a:b] for a, b in pairwise((corpus.offsets * words.itemsize).tolist())]
    # Raw text is cut at its mentions' edges, so its tokens are part of its annotation.
    texts = corpus.texts or tokens
    annotations = list(zip(tokens, sentence_digests(mentions).tolist(), strict=True))
    last = dict(zip(texts, annotations, strict=True))
    doubtful = {text for text, given in zip(texts, annotations, strict=True) if given != last[text]}
    excerpt = Excerpt(corpus, [index for index, text in enumerate(texts) if text in doubtful])
    versions: dict[str, Labelled] = defaultdict(lambda: defaultdict(list))
    rows = zip(excerpt.sentences, excerpt.texts, excerpt.in_characters(mentions), strict=True)
    for sentence, text, spans in rows:
        versions[text][", ".join(described(text, spans)) or UNLABELLED].append(sentence)
    return [Inconsistency(text, dict(found)) for text, found in versions.items() if len(found) > 1]


def _rows(*columns: Array) -> Iterator[tuple[int, ...]]:
    return zip(*(column.tolist() for column in columns), strict=True)
