"""Everything that was counted, and how it adds up over batches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from spanscore._version import __version__
from spanscore.annotation.arrays import Array
from spanscore.annotation.decoding import SPANS, Decoding
from spanscore.annotation.span_table import renumbering
from spanscore.errors import InputError, listing, warn
from spanscore.scoring.counts import Counts
from spanscore.scoring.groups import Groups
from spanscore.scoring.options import KnownLevels, Options
from spanscore.scoring.ratios import F1, Averaging, f_name
from spanscore.scoring.signature import describe, fingerprint

# Parts with fewer distinct sentences than this may be alike by chance.
_TELLING_ROWS, _MARKED_ROWS = 10, 1000
_ADDED_TWICE = (
    "Two parts of this sum have the same references and the same outcomes, so one may have been "
    "added twice. Add each part once."
)


class SecondaryScore(NamedTuple):
    """A further figure of a protocol: the F1 of one `average` of other counts."""

    name: str
    average: str
    counts: Counts
    options: Options

    @property
    def value(self) -> float:
        counts = self.counts.including(self.options.listed_types)
        averaging = Averaging(self.options, counts.types)
        return float(getattr(averaging, self.average)(counts.totals())[F1])


@dataclass(frozen=True, eq=False)
class Evidence:
    """Everything that was counted. It adds up over batches; `Scores` divides it."""

    options: Options
    counts: Counts
    digests: Array
    references: Decoding
    predictions: Decoding
    tokens: int = 0
    equal_tags: int = 0
    protocol: str = "none"
    main_average: str = "micro"
    protocol_settings: tuple[tuple[str, str], ...] = ()
    reading_settings: tuple[tuple[str, str], ...] = ()
    secondary: tuple[SecondaryScore, ...] = ()
    tallies: tuple[tuple[str, int], ...] = ()
    has_ignored: bool = False
    # The outcomes in each view of the discontinuous mentions, if either side has any.
    views: Mapping[str, Counts] = field(default_factory=dict)
    # For a frame, a row of the counts is a group of sentences, and no longer one.
    groups: Groups | None = None
    # Each sentence's document, where any is known. Intervals and tests resample these.
    documents: tuple[str | None, ...] | None = None
    # Warnings from reading and predicting, which the counts cannot tell again.
    noted: tuple[str, ...] = ()
    # What the sentences are sliced by, and each one's value of it.
    slicing: tuple[str, tuple[str, ...]] | None = None

    @property
    def accuracy(self) -> float:
        """The share of tags that are equal as written."""
        return self.equal_tags / self.tokens if self.tokens else self.options.zero_division

    @property
    def size(self) -> int:
        """The number of rows: sentences, or their groups."""
        return self.counts.size

    @property
    def sentences(self) -> int:
        return int(self.groups.sentences.sum()) if self.groups else self.size

    @property
    def is_blank(self) -> bool:
        """Whether both sides were only empty lists, which may stand for tags or for spans."""
        sides = self.references, self.predictions
        return all(side.scheme == SPANS and not (side.types or side.repairs) for side in sides)

    @cached_property
    def listed_counts(self) -> Counts:
        """Counts over the types that occur and those that `types` lists."""
        return self.counts.including(self.options.listed_types)

    @cached_property
    def totals(self) -> Array:
        return self.listed_counts.totals()

    @cached_property
    def averaging(self) -> Averaging:
        return Averaging(self.options, self.listed_counts.types)

    @property
    def f_name(self) -> str:
        return f_name(self.options.beta)

    @property
    def headings(self) -> list[str]:
        return ["precision", "recall", "F1", self.f_name][: len(self.averaging.measures)]

    @cached_property
    def settings(self) -> dict[str, str]:
        """The fields of the signature."""
        return {
            "protocol": self.protocol,
            "match": self.options.match,
            "scheme": self.predictions.scheme,
            "repair": self.options.repair,
            "scheme_references": self.references.scheme,
            **describe(self.options),
            **dict(self.protocol_settings),
            **dict(self.reading_settings),
            "data": self._fingerprint,
            "version": __version__,
        }

    @property
    def _fingerprint(self) -> str:
        if self.groups is None:
            return fingerprint(self.digests)
        return self.groups.fingerprint or fingerprint(self.digests.sum(keepdims=True))

    def scored_types(self) -> tuple[frozenset[str], frozenset[str]]:
        """Those that occur in the references, and in the predictions."""
        if not self.options.changes_types:
            return self.references.types, self.predictions.types
        gold, predicted = (
            frozenset(self.options.scored_type(n, is_predicted) or "" for n in side.types) - {""}
            for side, is_predicted in ((self.references, False), (self.predictions, True))
        )
        return gold, predicted

    def with_counts(self, change: Callable[[Counts], Counts], **others: Any) -> Evidence:
        """With each kind of counts changed in the same way."""
        return replace(
            self,
            counts=change(self.counts),
            secondary=tuple(s._replace(counts=change(s.counts)) for s in self.secondary),
            views={name: change(counts) for name, counts in self.views.items()},
            **others,
        )

    def merged(self, by: tuple[str, Sequence[str], Array] | None = None) -> Evidence:
        """With one row for each group in each slice, in an order that the input's cannot change.

        `by` has the field, the slices' names and each row's index into them.
        """
        assert self.groups is not None
        if by is None and self.slicing:
            by = self.slicing[0], self.slicing[1], np.arange(self.size)
        slices, names = None, sorted(set(by[1])) if by else []
        if by:
            slices = renumbering(by[1], names)[by[2]]
        groups, row = self.groups.merged(slices)
        size = len(groups.keys)
        digests, slicing = np.zeros(size, np.uint64), None
        np.add.at(digests, row, self.digests)
        if by and slices is not None:
            of_group = np.zeros(size, np.int64)
            of_group[row] = slices
            slicing = by[0], tuple(map(names.__getitem__, of_group.tolist()))
        return self.with_counts(
            lambda counts: counts.merged(row, size), digests=digests, slicing=slicing, groups=groups
        )

    @classmethod
    def with_readings_of(cls, parts: Sequence[Evidence]) -> Evidence:
        """The first part, read as all of them are together."""
        options = parts[0].options
        if isinstance(options.to_level, KnownLevels):
            options = options.with_levels_of([part.options for part in parts])
        read = [part for part in parts if not part.is_blank] or parts
        references, predictions = [p.references for p in read], [p.predictions for p in read]
        return replace(
            parts[0],
            options=options,
            references=Decoding.join(references, "references", options.repair_references),
            predictions=Decoding.join(predictions, "predictions", options.repair),
        )

    @classmethod
    def join(cls, parts: Sequence[Evidence]) -> Evidence:
        parts = [part for part in parts if part.size] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        tallies: Counter[str] = Counter()
        for part in parts:
            tallies.update(dict(part.tallies))
        whole = replace(
            cls.with_readings_of(parts),
            groups=Groups.join([part.groups for part in parts]),
            counts=Counts.join([part.counts for part in parts]),
            digests=np.concatenate([part.digests for part in parts]),
            tokens=sum(part.tokens for part in parts),
            equal_tags=sum(part.equal_tags for part in parts),
            secondary=tuple(
                same[0]._replace(counts=Counts.join([side.counts for side in same]))
                for same in zip(*(part.secondary for part in parts), strict=True)
            ),
            tallies=tuple(tallies.items()),
            has_ignored=any(part.has_ignored for part in parts),
            views=_joined_views(parts),
            documents=_joined_documents(parts),
            noted=tuple(dict.fromkeys(doubt for part in parts for doubt in part.noted)),
            slicing=_joined_slicing(parts),
        )
        return whole.merged() if whole.groups else whole


def _joined_slicing(parts: Sequence[Evidence]) -> tuple[str, tuple[str, ...]] | None:
    slicings = [part.slicing for part in parts if part.slicing]
    if len(slicings) < len(parts):
        return None
    return slicings[0][0], tuple(value for _, values in slicings for value in values)


def _joined_views(parts: Sequence[Evidence]) -> dict[str, Counts]:
    names = next((part.views for part in parts if part.views), ())
    return {
        name: Counts.join([part.views.get(name) or part.counts.take(slice(0)) for part in parts])
        for name in names
    }


def _joined_documents(parts: Sequence[Evidence]) -> tuple[str | None, ...] | None:
    """A name means one document in all parts, but a file that only counts its own starts at 1."""
    if not any(part.documents for part in parts):
        return None
    joined: list[str | None] = []
    known: set[str | None] = set()
    for part in parts:
        names = part.documents or (None,) * part.size
        distinct = [name for name in dict.fromkeys(names) if name is not None]
        is_counted = distinct == [str(number) for number in range(1, len(distinct) + 1)]
        if is_counted and "1" in known and joined[-1] != "1":
            unused = (str(number) for number in count(len(known)) if str(number) not in known)
            renamed: dict[str | None, str] = dict(zip(distinct, unused, strict=False))
            names = tuple(map(renamed.get, names))
        joined += names
        known.update(names)
    return tuple(joined)


class Sum(NamedTuple):
    """Two results that are joined only when they are read, so that `sum()` takes linear time.

    `head` has the settings and readings of the whole, to check what is added next.
    """

    head: Evidence
    terms: tuple[Evidence | Sum, Evidence | Sum]

    def joined(self) -> Evidence:
        parts, waiting = [], list(self.terms)
        while waiting:
            if isinstance(term := waiting.pop(), Sum):
                waiting += term.terms
            else:
                parts.append(term)
        return added(parts[::-1])


def added(parts: Sequence[Evidence]) -> Evidence:
    """The sum of results that were scored apart. Without ids, only their counts can show a copy."""
    whole = Evidence.join(parts)
    without_ids = (part for part in parts if not (part.groups and len(part.groups.sample)))
    marks = Counter(
        (part.digests.tobytes(), part.counts.cell.tobytes())
        for part in without_ids
        if len(set(part.digests[:_MARKED_ROWS].tolist())) >= _TELLING_ROWS
    )
    if max(marks.values(), default=0) < 2:
        return whole
    if whole.groups:  # batches of lists have always been free to repeat, as a sampler's may
        warn(_ADDED_TWICE)
    return replace(whole, noted=tuple(dict.fromkeys((*whole.noted, _ADDED_TWICE))))


def check_addable(parts: Sequence[Evidence]) -> None:
    def settings(evidence: Evidence) -> dict[str, Any]:
        further = dict(evidence.protocol_settings + evidence.reading_settings)
        values = evidence.options.to_dict() | {"ignore": evidence.options.ignored_tags}
        sides = [side.name for side in evidence.secondary]
        further |= {"also": listing(sides)} if all(part.size for part in parts) else {}
        if all(part.groups and part.size for part in parts):
            further["by"] = evidence.slicing[0] if evidence.slicing else "none"
        return {"protocol": evidence.protocol, **values, **further}

    first = settings(parts[0])
    # These only say how the input was written; `Decoding.join` checks the schemes.
    spelling = frozenset({"scheme", "scheme_references", "suffix", "labels"})
    for part in parts[1:]:
        if found := differing(first, settings(part), spelling):
            raise InputError(
                f"These results cannot be added: they differ in {listing(found)}. "
                "Score every batch with the same options."
            )


def differing(
    first: Mapping[str, Any], second: Mapping[str, Any], ignored: frozenset[str]
) -> list[str]:
    return [
        f"{name} ({first.get(name, 'none')} against {second.get(name, 'none')})"
        for name in {**first, **second}
        if name not in ignored and first.get(name) != second.get(name)
    ]
