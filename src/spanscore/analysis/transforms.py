"""Randomization tests that take one cue away from a corpus, after Lin et al. (EMNLP 2020)."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from spanscore.analysis.changes import CHANGES, Edit, changed, edited
from spanscore.annotation.characters import find_tokens
from spanscore.annotation.corpus import Sentence
from spanscore.annotation.text_arrays import is_unspaced
from spanscore.errors import InputError, choose, setting

TRANSFORMS = ("name-permutation", "mention-permutation", "context-reduction", "mention-reduction")
DEFAULT_SHARE = 0.3

Splits = Mapping[str, Sequence[Sentence]]
Name = tuple[str, ...]
Rename = Callable[[Name, str], Name]
Renamed = Callable[[Sentence, Rename], Sentence]


def transform(
    splits: Splits, name: str, seed: int = 0, share: float = DEFAULT_SHARE
) -> dict[str, list[Sentence]]:
    """Reductions keep a `share` of train, and the rest change every split. Spans must be flat."""
    if choose("transform", name, (*TRANSFORMS, *CHANGES)) in CHANGES:
        return {split: changed(rows, name, seed) for split, rows in splits.items()}
    if not 0 < share <= 1:
        raise InputError(f"{setting('share')} must lie above 0 and at most at 1, not {share}.")
    generator = random.Random(seed)
    renamed = partial(_renamed, spellings=_spellings(splits))
    if name.endswith("permutation"):
        rename = _permutation(splits, generator, consistent=name == "name-permutation")
        return {split: [renamed(row, rename) for row in rows] for split, rows in splits.items()}
    if "train" not in splits:
        raise InputError(f"{name} changes the training split, and this data has none.")
    reduce = _reduce_contexts if name == "context-reduction" else _reduce_mentions
    return {split: list(rows) for split, rows in splits.items()} | {
        "train": reduce(splits["train"], share, generator, renamed)
    }


def _mentions(sentences: Sequence[Sentence]) -> Iterator[tuple[Name, str]]:
    for sentence in sentences:
        for start, end, label in sentence.spans:
            yield tuple(sentence.tokens[start:end]), label


def _in_text(sentence: Sentence) -> Iterator[tuple[Name, int, int]]:
    """Each mention of a raw text in order, with its characters."""
    if extents := sentence.text and find_tokens(sentence.text, sentence.tokens):
        for start, end, _ in sorted(sentence.spans):
            yield tuple(sentence.tokens[start:end]), extents[start][0], extents[end - 1][1]


def _spellings(splits: Splits) -> dict[Name, str]:
    rows = (row for sentences in splits.values() for row in sentences)
    return {name: row.text[a:b] for row in rows if row.text for name, a, b in _in_text(row)}


def _renamed(sentence: Sentence, rename: Rename, spellings: Mapping[Name, str]) -> Sentence:
    join = ("" if sentence.text and is_unspaced([sentence.text]) else " ").join
    edits = []
    for start, end, label in sorted(sentence.spans):
        old = tuple(sentence.tokens[start:end])
        if (name := rename(old, label)) != old:
            edits.append(Edit(start, end, name, spellings.get(name) or join(name)))
    return replace(edited(sentence, edits), tags=None, fields=None)


def _permutation(splits: Splits, generator: random.Random, consistent: bool) -> Rename:
    rows = [row for sentences in splits.values() for row in sentences]
    words = sorted({token for row in rows for token in row.tokens if token.split() == [token]})
    used = {name for name, _ in _mentions(rows)}
    chosen: dict[str, Name] = {}

    def fresh(length: int) -> Name:
        # Names grow only when the vocabulary has few unused ones of their length left.
        draws = (tuple(generator.choices(words or ["x"], k=length + n // 20)) for n in count())
        name = next(name for name in draws if name not in used)
        used.add(name)
        return name

    def rename(name: Name, label: str) -> Name:
        if not consistent:
            return fresh(len(name))
        if (text := " ".join(name)) not in chosen:
            chosen[text] = fresh(len(name))
        return chosen[text]

    return rename


def _kept_count(total: int, share: float) -> int:
    return min(max(round(total * share), 1), total)


def _reduce_mentions(
    sentences: Sequence[Sentence], share: float, generator: random.Random, renamed: Renamed
) -> list[Sentence]:
    by_type = defaultdict(list)
    for name, label in sorted(set(_mentions(sentences))):
        by_type[label].append(name)
    kept = {
        t: generator.sample(names, _kept_count(len(names), share)) for t, names in by_type.items()
    }
    stays = {(name, label) for label, names in kept.items() for name in names}

    def rename(name: Name, label: str) -> Name:
        return name if (name, label) in stays else generator.choice(kept[label])

    return [renamed(sentence, rename) for sentence in sentences]


def _reduce_contexts(
    sentences: Sequence[Sentence], share: float, generator: random.Random, renamed: Renamed
) -> list[Sentence]:
    order = generator.sample(range(len(sentences)), len(sentences))
    wanted = _kept_count(len(sentences), share)
    frames: dict[str, list[Sentence]] = defaultdict(list)
    kept = set()
    for rank, index in enumerate(order):
        labels = sorted({span.label for span in sentences[index].spans})
        if rank < wanted or any(label not in frames for label in labels):  # each type needs one
            kept.add(index)
            for label in labels:
                frames[label].append(sentences[index])
    homeless = defaultdict(list)
    for name, label in _mentions([sentences[index] for index in order if index not in kept]):
        homeless[label].append(name)

    def rehouse(name: Name, label: str) -> Name:
        return homeless[label].pop() if homeless[label] else name

    result = [sentences[index] for index in sorted(kept)]
    for label in sorted(frames):
        while homeless[label]:
            result.append(renamed(generator.choice(frames[label]), rehouse))
            result[-1].id = None
    return result
