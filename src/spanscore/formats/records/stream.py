"""Records in batches, from whatever source, and the sample by which they are understood."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from spanscore.errors import InputError, quoted
from spanscore.formats.field_names import is_annotation_name, may_hold_mentions
from spanscore.formats.reading import in_chunks
from spanscore.formats.replay import Replay

Record = Mapping[str, Any]
Numbered = Iterable[tuple[int, Any]]

# The field of a record that is only a list of tags or spans.
BARE_FIELD = "labels"

_SAMPLE_RECORDS = 2000
_BATCHES_AHEAD = 8


class Batch(NamedTuple):
    numbers: Sequence[int]
    values: Sequence[Any]


@dataclass(frozen=True)
class Stream:
    """Values with their numbers, which `word` ("line", "row") turns into places.

    `label_names` gives the names of the ids in each field, where the source records them.
    """

    word: str
    replay: Replay[Batch]
    label_names: Mapping[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, word: str, numbered: Callable[[], Numbered], **details: Any) -> Stream:
        return cls(word, Replay(lambda: in_batches(numbered())), **details)

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        return chain.from_iterable(zip(*batch, strict=True) for batch in self.batches())

    def batches(self) -> Iterator[Batch]:
        return self.replay.items()

    def mapped(self, change: Callable[[int, Any], Any]) -> Stream:
        """With each value changed by a function of its number and itself."""

        def batches() -> Iterator[Batch]:
            return (Batch(batch.numbers, list(map(change, *batch))) for batch in self.batches())

        return Stream(self.word, Replay(batches), self.label_names)

    def as_records(self, source: str) -> Stream:
        def records(batch: Batch) -> Batch:
            if set(map(type, batch.values)) == {dict}:
                return batch
            places = (f"{source}, {self.word} {number}" for number in batch.numbers)
            return Batch(batch.numbers, list(map(as_record, batch.values, places)))

        return Stream(self.word, Replay(lambda: map(records, self.batches())), self.label_names)

    @cached_property
    def fields(self) -> dict[str, Any]:
        return first_values(self.sample)

    @property
    def is_sampled(self) -> bool:
        """Whether there may be more values than the sample has."""
        return len(self.sample) >= _SAMPLE_RECORDS

    @cached_property
    def sample(self) -> list[Any]:
        """The first values and, if those may have no mention, the first that have one."""
        batches = islice(self.replay.items(_BATCHES_AHEAD), _BATCHES_AHEAD)
        first = next(batches, Batch((), ())).values
        sample = list(first[:_SAMPLE_RECORDS])
        found = {k: v for k, v in first_values(sample).items() if may_hold_mentions(k)}
        filled = {key for key, value in found.items() if value not in (None, [], {})}
        if len(filled) == len(found) and any(map(is_annotation_name, found)):
            return sample

        def fills_another(value: Any) -> bool:
            record = _fields(value)
            held = (record[key] for key in record.keys() - filled if may_hold_mentions(key))
            return any(item and isinstance(item, (list, Mapping)) for item in held)

        for values in chain([first[_SAMPLE_RECORDS:]], (batch.values for batch in batches)):
            if later := list(islice(filter(fills_another, values), _SAMPLE_RECORDS)):
                return sample + later
        return sample


def in_batches(numbered: Numbered) -> Iterator[Batch]:
    return (Batch(*zip(*chunk, strict=True)) for chunk in in_chunks(numbered))


def as_record(value: Any, where: str) -> Record:
    if not isinstance(value, (Mapping, list)):
        raise InputError(
            f"{where}: {quoted(value)} is not a record. Write an object with tokens and tags or "
            "spans."
        )
    return _fields(value)


def _fields(value: Any) -> Record:
    if not isinstance(value, list):
        return value if type(value) is dict or isinstance(value, Mapping) else {}
    if len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], Mapping):
        return {"text": value[0], **value[1]}  # spaCy's training pairs
    return {BARE_FIELD: value}


def items_of(record: Record, key: str | None) -> list[Any]:
    value = record.get(key or "")
    return value if isinstance(value, list) else []


def first_values(values: Iterable[Any]) -> dict[str, Any]:
    """Each key of the records, with its first value that is not empty, or else that is not null."""
    found: dict[str, Any] = {}
    filled: set[str] = set()
    for record in map(_fields, values):
        for key in () if record.keys() <= filled else record:
            if key not in filled and (record[key] is not None or key not in found):
                found[key] = record[key]
                if record[key] not in (None, "", [], {}):
                    filled.add(key)
    return found
