"""From tokens or texts to a model's subwords, and into windows that fit the model."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from spanscore.annotation.characters import Extent, join_tokens
from spanscore.errors import InputError, setting
from spanscore.tagging.inputs import RawText, Sentences

DEFAULT_LENGTH = 512

_SPACE_MARKS = "\u2581\u0120"  # SentencePiece's and byte-level BPE's


@dataclass
class Encoded:
    """A sentence's subwords. A unit is a subword that carries a tag, at position `heads[i]`.

    The unit's tag belongs to the tokens from `ranges[i][0]` up to `ranges[i][1]`, or with a `text`
    to those characters. If the text was fed whole, every subword is a unit, `words` lists those
    that begin a word, and `blanks` those that are only a space mark.
    """

    size: int
    ids: list[int]
    heads: list[int] = field(default_factory=list)
    ranges: list[tuple[int, int]] = field(default_factory=list)
    text: str | None = None
    words: list[int] | None = None
    blanks: frozenset[int] = frozenset()

    def extents(self, aggregation: str) -> list[tuple[int, int]]:
        """The ranges of what gets one label: each word, or under `simple` each unit."""
        if self.words is None or aggregation == "simple":
            return self.ranges
        edges = pairwise([*self.words, len(self.ranges)])
        return [(self.ranges[first][0], self.ranges[stop - 1][1]) for first, stop in edges]


class Window(NamedTuple):
    """Model input that answers for the units from `first_unit` on, at `heads` in `ids`."""

    ids: tuple[int, ...]
    heads: list[int]
    first_unit: int


def tokenizer_limit(tokenizer: Any) -> int | None:
    """A tokenizer without a limit has a huge number in its place."""
    return int(tokenizer.model_max_length) if tokenizer.model_max_length < 10**7 else None


class Subwords:
    """Tokenizes with a private copy, since the caller's tokenizer may be set to truncate or pad."""

    def __init__(self, tokenizer: Any, max_length: int) -> None:
        self.tokenizer = tokenizer
        self._backend = None
        if (backend := getattr(tokenizer, "backend_tokenizer", None)) is not None:
            self._backend = type(backend).from_str(backend.to_str())
            self._backend.no_truncation()
            self._backend.no_padding()
        self.gives_offsets = self._backend is not None
        model = getattr(self._backend, "model", None)
        self.knows_words = bool(getattr(model, "continuing_subword_prefix", None))
        self._word_ids = cache(lambda word: tokenizer.encode(word, add_special_tokens=False))
        self._marks_words = True
        split, joined = self._words([["a", "b"]])[0].ids, self._words([["a b"]])[0].ids
        # Byte-level tokenizers drop the mark at the start of a word that is given by itself.
        self._marks_words = split[-1:] == joined[-1:]

        probe = tokenizer("a", return_special_tokens_mask=True)
        bare = tokenizer("a", add_special_tokens=False)["input_ids"]
        ids = probe["input_ids"]
        begin = next(i for i in range(len(ids) + 1) if ids[i : i + len(bare)] == bare)
        self._prefix, self._suffix = tuple(ids[:begin]), tuple(ids[begin + len(bare) :])
        self.suffix_types = list(probe.get("token_type_ids", []))[begin + len(bare) :]
        self.pad_id: int = tokenizer.pad_token_id or 0
        self.room = max_length - len(self._prefix) - len(self._suffix)
        if self.room < 2:
            raise InputError(f"{setting('max_length')} of {max_length} leaves no room for text.")

    def encode(self, sentences: Sentences, feed: str) -> list[Encoded]:
        if feed != "text":
            return self._words(sentences)
        spelt = [join_tokens(tokens, "") for tokens in sentences]
        encodings = self._encodings([text for text, _ in spelt], is_pretokenized=False)
        return [
            _over_characters(*pair, found) for pair, found in zip(spelt, encodings, strict=True)
        ]

    def encode_texts(self, texts: Sequence[RawText], feed: str) -> list[Encoded]:
        if feed == "text":
            found = self._encodings(
                [text.text for text in texts], is_pretokenized=False, is_raw=True
            )
            unknown = self.tokenizer.unk_token_id
            return [self._whole_text(t.text, e, unknown) for t, e in zip(texts, found, strict=True)]
        encoded = self._words(texts if feed == "words" else [list(text.text) for text in texts])
        for sentence, text in zip(encoded, texts, strict=True):
            sentence.size, sentence.text = len(text.text), text.text
            if feed == "words":
                sentence.ranges = [text.extents[word] for word, _ in sentence.ranges]
        return encoded

    def windows(self, encoded: Encoded) -> Iterator[Window]:
        """Windows overlap by half, and each unit is answered where it has context on both sides."""
        heads, total, margin = encoded.heads, len(encoded.ids), self.room // 4
        words, unit = encoded.words or heads, 0
        while unit < len(heads):
            start = max(min(heads[unit] - margin, total - self.room), 0)
            if start:
                word = bisect_left(words, start)  # begin with a whole word
                start = min([*words[word : word + 1], heads[unit]])
            stop = min(start + self.room, total)
            last = len(heads) if stop == total else max(bisect_left(heads, stop - margin), unit + 1)
            shift = len(self._prefix) - start
            ids = (*self._prefix, *encoded.ids[start:stop], *self._suffix)
            yield Window(ids, [head + shift for head in heads[unit:last]], unit)
            unit = last

    def _encodings(self, rows: Sequence[Any], is_pretokenized: bool, is_raw: bool = False) -> Any:
        if self._backend is None:
            raise InputError(
                "Feeding natural text needs a tokenizer that gives offsets, and this one does not. "
                f"Pass {setting('feed', 'words')} or, if the model takes one character per token, "
                f"{setting('feed', 'characters')}."
            )
        # A token such as [SEP] is only a word, but a raw text is read as it is when deployed.
        splits = not is_raw or getattr(self.tokenizer, "split_special_tokens", False)
        self._backend.encode_special_tokens = splits
        return self._backend.encode_batch(rows, is_pretokenized, add_special_tokens=False)

    def _whole_text(self, text: str, encoding: Any, unknown: int | None) -> Encoded:
        """Words are those of the transformers pipeline, which has no better way to find them."""
        ids, pieces, offsets = encoding.ids, encoding.tokens, encoding.offsets
        if self.knows_words:
            goes_on = [len(piece) != b - a for piece, (a, b) in zip(pieces, offsets, strict=True)]
        else:
            goes_on = [a > 0 and " " not in text[a - 1 : a + 1] for a, _ in offsets]
        words = [n for n, id_ in enumerate(ids) if not n or not goes_on[n] or id_ == unknown]
        blanks = frozenset(n for n, piece in enumerate(pieces) if not piece.strip(_SPACE_MARKS))
        return Encoded(len(text), ids, list(range(len(ids))), offsets, text, words, blanks)

    def _words(self, sentences: Sentences) -> list[Encoded]:
        if self._backend is None:
            return [self._words_one_by_one(tokens) for tokens in sentences]
        mark = "" if self._marks_words else " "
        rows = [[mark + word if word.strip() else "" for word in tokens] for tokens in sentences]
        encodings = self._encodings(rows, is_pretokenized=True)
        result = []
        for tokens, encoding in zip(sentences, encodings, strict=True):
            result.append(encoded := Encoded(len(tokens), encoding.ids))
            previous = None
            for position, word in enumerate(encoding.word_ids):
                if word is not None and word != previous:
                    encoded.heads.append(position)
                    encoded.ranges.append((word, word + 1))
                    previous = word
        return result

    def _words_one_by_one(self, tokens: Sequence[str]) -> Encoded:
        encoded = Encoded(len(tokens), [])
        for index, word in enumerate(tokens):
            if word.strip() and (ids := self._word_ids(word if self._marks_words else " " + word)):
                encoded.heads.append(len(encoded.ids))
                encoded.ranges.append((index, index + 1))
                encoded.ids += ids
        return encoded


def _over_characters(text: str, extents: Sequence[Extent], encoding: Any) -> Encoded:
    """Each character belongs to the first subword that covers it and is more than a space mark."""
    owner = {at: index for index, (start, end) in enumerate(extents) for at in range(start, end)}
    encoded, claimed = Encoded(len(extents), encoding.ids), 0
    for position, (piece, (start, end)) in enumerate(
        zip(encoding.tokens, encoding.offsets, strict=True)
    ):
        covered = [owner[at] for at in range(start, end) if not text[at].isspace()]
        if covered and covered[-1] >= claimed and not (len(piece) == 1 and piece in _SPACE_MARKS):
            encoded.heads.append(position)
            encoded.ranges.append(
                (next(index for index in covered if index >= claimed), covered[-1] + 1)
            )
            claimed = covered[-1] + 1
    return encoded
