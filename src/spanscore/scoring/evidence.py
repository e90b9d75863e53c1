"""Everything that was counted, and how it adds up over batches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from spanscore._version import __version__
from spanscore.annotation.arrays import Array
from spanscore.annotation.decoding import Decoding
from spanscore.errors import InputError, listing
from spanscore.scoring.counts import Counts
from spanscore.scoring.options import Options
from spanscore.scoring.ratios import F1, Averaging, f_name
from spanscore.scoring.signature import describe, fingerprint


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
    # The outcomes among the discontinuous mentions alone, if either side has any.
    discontinuous: Counts | None = None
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
        return self.counts.size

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
            "data": fingerprint(self.digests),
            "version": __version__,
        }

    def scored_types(self) -> tuple[set[str], set[str]]:
        """Those that occur in the references, and in the predictions."""
        gold, predicted = (
            {self.options.scored_type(name, is_predicted) or "" for name in side.types} - {""}
            for side, is_predicted in ((self.references, False), (self.predictions, True))
        )
        return gold, predicted

    @classmethod
    def with_readings_of(cls, parts: Sequence[Evidence]) -> Evidence:
        """The first part, read as all of them are together."""
        options = parts[0].options
        references, predictions = [p.references for p in parts], [p.predictions for p in parts]
        return replace(
            parts[0],
            references=Decoding.join(references, "references", options.repair_references),
            predictions=Decoding.join(predictions, "predictions", options.repair),
        )

    @classmethod
    def join(cls, parts: Sequence[Evidence]) -> Evidence:
        if len(parts) == 1:
            return parts[0]
        tallies: Counter[str] = Counter()
        for part in parts:
            tallies.update(dict(part.tallies))
        return replace(
            cls.with_readings_of(parts),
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
            discontinuous=_joined_discontinuous(parts),
            documents=_joined_documents(parts),
            noted=tuple(dict.fromkeys(doubt for part in parts for doubt in part.noted)),
            slicing=(slicings[0][0], tuple(value for _, values in slicings for value in values))
            if len(slicings := [part.slicing for part in parts if part.slicing]) == len(parts)
            else None,
        )


def _joined_discontinuous(parts: Sequence[Evidence]) -> Counts | None:
    if not any(part.discontinuous for part in parts):
        return None
    nothing = np.zeros(0, np.int32)
    return Counts.join([p.discontinuous or Counts(p.size, (), nothing, nothing) for p in parts])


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
        return Evidence.join(parts[::-1])


def check_addable(parts: Sequence[Evidence]) -> None:
    def settings(evidence: Evidence) -> dict[str, Any]:
        further = dict(evidence.protocol_settings + evidence.reading_settings)
        values = evidence.options.to_dict() | {"ignore": evidence.options.ignored_tags}
        sides = [side.name for side in evidence.secondary]
        return {"protocol": evidence.protocol, **values, **further, "also": sides}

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
