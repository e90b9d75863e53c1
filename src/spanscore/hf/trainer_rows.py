"""The column in which an encoded dataset keeps its sentences, whatever is done to its rows."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spanscore.annotation.corpus import Sentence
from spanscore.annotation.spans import Span, extent_of, join_fragments, span_over
from spanscore.errors import InputError, quoted
from spanscore.tagging.subwords import Encoded, Window

COLUMN = "spanscore"


class StoredSentence(NamedTuple):
    """`scheme` is that of the references' tags, where it is known."""

    gold: Sentence
    encoded: Encoded
    aggregation: str
    scheme: str

    def to_json(self) -> dict[str, Any]:
        gold, encoded = self.gold, self.encoded
        return {
            "gold": {"tokens": gold.tokens, "tags": gold.tags, "text": gold.text},
            "spans": [list(span._asdict().values()) for span in gold.spans],
            "loose": [(*span, *(extent_of(span) or [None])) for span in gold.loose],
            "encoded": {**vars(encoded), "ids": [], "blanks": sorted(encoded.blanks)},
            "aggregation": self.aggregation,
            "scheme": self.scheme,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> StoredSentence:
        gold = Sentence(**stored["gold"])
        for start, end, label, *fragments in stored["spans"]:
            gold.spans.append(Span(start, end, label, None, *fragments))
        for start, end, label, *characters in stored["loose"]:
            extent = join_fragments(filter(None, characters)) or None
            gold.loose.append(span_over([(start, end)], label, extent=extent))
        encoded = Encoded(**stored["encoded"])
        encoded.ranges = [(start, end) for start, end in encoded.ranges]
        encoded.blanks = frozenset(encoded.blanks)
        return cls(gold, encoded, stored["aggregation"], stored["scheme"])


class Part(NamedTuple):
    """The positions in a row that answer for some of a sentence's units."""

    row: int
    heads: list[int]


def stored_windows(
    sentences: Sequence[StoredSentence], windows: Sequence[tuple[int, Window]]
) -> Iterator[str]:
    """A record per window. A sentence is in its first; one without a window, in a neighbour's."""
    stored = [sentence.to_json() for sentence in sentences]
    corpus = hashlib.sha256(json.dumps(stored).encode()).hexdigest()[:12]
    starts = sorted({index for index, _ in windows})
    carried = dict(
        zip(starts, zip([0, *starts[1:]], [*starts[1:], None], strict=True), strict=True)
    )
    for index, window in windows:
        record = {"sentence": [corpus, index], "first": window.first_unit, "heads": window.heads}
        holding = {"holds": stored[slice(*carried[index])]} if window.first_unit == 0 else {}
        yield json.dumps(record | holding)


def read_windows(records: Iterable[str]) -> Iterator[tuple[StoredSentence, list[Part]]]:
    """Each sentence with its parts in order. The rows may have been shuffled or selected."""
    by_sentence = defaultdict(list)
    for row, record in enumerate(map(json.loads, records)):
        by_sentence[tuple(record["sentence"])].append({**record, "row": row})
    for (_, index), windows in by_sentence.items():
        windows.sort(key=lambda window: window["first"])
        held = list(map(StoredSentence.from_json, windows[0].get("holds", ())))
        units = [w["first"] + unit for w in windows for unit in range(len(w["heads"]))]
        if not held or units != [n for kept in held for n in range(len(kept.encoded.heads))]:
            start = f" ({quoted(' '.join(held[-1].gold.tokens), 40)})" if held else ""
            raise InputError(
                f"The dataset does not have each window of sentence {index}{start} once, so that "
                "sentence cannot be scored. Select or split the data before encode_dataset."
            )
        parts = [Part(window["row"], window["heads"]) for window in windows]
        yield from ((kept, parts if kept.encoded.heads else []) for kept in held)
