"""The result of judging a redactor by what stays readable."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from spanscore.analysis.intervals import (
    LEVEL,
    Interval,
    bootstrap_method,
    doubts_about,
    expanded_interval,
    too_little_of,
    unseen_share,
)
from spanscore.analysis.leak_threshold import ThresholdChoice, choice_of, highest_threshold
from spanscore.analysis.masking import (
    CHARACTERS,
    DOCUMENTS,
    MENTIONS,
    OTHER_CHARACTERS,
    PART,
    WHOLE,
    Leak,
    Masking,
)
from spanscore.analysis.resampling import Sample, Sampling, Units, document_numbers
from spanscore.analysis.statistic import LEAKS, SHARES, Statistic
from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, listing, setting, suggestion, warn
from spanscore.scoring.options import OF_MATCHING
from spanscore.scoring.scores import Scores, evidence_of, figure_name
from spanscore.scoring.signature import names_field, signature_line
from spanscore.scoring.slices import members
from spanscore.settings import SHARE
from spanscore.tables import Cell, Figure, Table, Tabular, percent, percent_range

if TYPE_CHECKING:
    import pandas as pd

MAIN = "mention_leak"

_NOTHING_SENSITIVE = "No reference is sensitive, so the leaks say nothing about the redactor."


@dataclass(frozen=True)
class Leaked:
    """How many characters, mentions or documents are `sensitive`, and how many of them `leaked`."""

    sensitive: int
    leaked: int


@dataclass(frozen=True)
class LeakedCharacters(Leaked):
    """`over_masked` counts the masked ones among the characters that are `not_sensitive`."""

    over_masked: int
    not_sensitive: int


@dataclass(frozen=True, eq=False, repr=False)
class Redaction(Tabular):
    """What a redactor leaves readable. Results with the same settings add with `+`.

    Only letters, combining marks and digits count. A mask of any type hides, and nothing is
    paired. Printing it and `to_dict()` show figures alone; `leaks` and `to_pandas()` hold text.

    Attributes:
        sensitive: The reference types that must be hidden, or `None` for all.
        choice: The threshold that was chosen for a `leak_target`, if one was given.
    """

    _scores: Scores
    sensitive: tuple[str, ...] | None
    _batches: tuple[Masking, ...]
    _sampling: Sampling
    _noted: tuple[str, ...] = ()
    _hides_text: bool = False
    choice: ThresholdChoice | None = None
    # In a slice, its sentences among those of the batches.
    _sentences: Array | None = None
    # What `Masking.counts` gives, where a slice has it from the whole.
    _counted: Array | None = None

    @property
    def characters(self) -> LeakedCharacters:
        """The counts `sensitive`, `leaked`, `over_masked` and `not_sensitive`."""
        leaked, sensitive = self._totals[CHARACTERS]
        return LeakedCharacters(sensitive, leaked, *self._totals[OTHER_CHARACTERS])

    @property
    def mentions(self) -> Leaked:
        """The counts `sensitive` and `leaked`. One readable character leaks a mention."""
        return self._leaked(MENTIONS)

    @property
    def documents(self) -> Leaked:
        """The counts `sensitive` and `leaked`. A record without a document is one by itself."""
        return self._leaked(DOCUMENTS)

    @property
    def character_leak(self) -> float:
        """The share of sensitive characters that are readable."""
        return self.shares["character_leak"]

    @property
    def mention_leak(self) -> float:
        """The share of sensitive mentions with a readable character."""
        return self.shares["mention_leak"]

    @property
    def document_leak(self) -> float:
        """The share that leak, of the documents with something sensitive."""
        return self.shares["document_leak"]

    @property
    def over_masking(self) -> float:
        """The share that are masked, of the characters that are not sensitive."""
        return self.shares["over_masking"]

    @property
    def shares(self) -> dict[str, float]:
        """Those four shares by name. A share of nothing is `zero_division`."""
        totals = zip(SHARES, self._totals, strict=True)
        undefined = evidence_of(self._scores).options.zero_division
        return {name: part / whole if whole else undefined for name, (part, whole) in totals}

    @cached_property
    def intervals(self) -> Mapping[str, Interval]:
        """The 95% interval of each share, by name. It is empty with `resamples=0`."""
        resamples, seed = self._sampling.resamples, self._sampling.seed
        intervals = {}
        for name in SHARES if resamples else ():
            statistic = of_share([self], name)
            draws, sizes = statistic.draws(resamples, seed), self._units.sizes(*statistic.samples)
            intervals[name] = expanded_interval(draws[:, 0], sizes, self.shares[name])
        return intervals

    @cached_property
    def per_type(self) -> Mapping[str, Redaction]:
        """For each sensitive type that occurs, the result if only that type were sensitive."""
        names = sorted(self._masking.references.take(self._is_sensitive).used_types())
        return {name: replace(self._over(self._masking), sensitive=(name,)) for name in names}

    @cached_property
    def slices(self) -> Mapping[str, Redaction]:
        """The result for each value of `by`, the largest first."""
        if not (groups := members(evidence_of(self._scores))):
            return {}
        whole = replace(self._over(self._masking), _counted=self._sentence_counts())
        return {
            name: replace(whole, _scores=self._scores.slices[name], _sentences=sentences)
            for name, sentences in groups.items()
        }

    @cached_property
    def leaks(self) -> tuple[Leak, ...]:
        """Every leaked mention, in the order of the data."""
        masking, spans = self._masking, self._masking.references
        documents = dict(zip(self._kept, evidence_of(self._scores).documents or (), strict=False))

        def leak(row: int) -> Leak:
            at, start, end = (int(edge[row]) for edge in (spans.sentence, spans.start, spans.end))
            place = (
                at,
                spans.types[spans.type[row]],
                start,
                end,
                int(masking.leaked_characters[row]),
            )
            if self._hides_text:
                return Leak(*place)
            names = masking.ids[at], documents.get(at)
            return Leak(*place, *names, masking.parts(row), *masking.context(row))

        rows = np.flatnonzero(self._is_sensitive & (masking.leaked_characters > 0))
        return tuple(map(leak, rows.tolist()))

    @cached_property
    def doubts(self) -> tuple[str, ...]:
        """Why the figures may not mean what they seem to."""
        return (*self._scores.doubts, *input_doubts(self), *self._size_doubts)

    @property
    def signature(self) -> str:
        """Every setting that can change a count, and a fingerprint of the references."""
        settings = evidence_of(self._scores).settings
        sensitive = "all" if self.sensitive is None else names_field(self.sensitive)
        kept = {name: value for name, value in settings.items() if name not in OF_MATCHING}
        return signature_line({"measure": "redaction", "sensitive": sensitive, **kept})

    def threshold_for(
        self,
        *,
        character_leak: float | None = None,
        mention_leak: float | None = None,
        document_leak: float | None = None,
    ) -> ThresholdChoice:
        """Choose the highest threshold at which no share is above its target, from 0 to 1.

        Every prediction needs a confidence, and counts whatever the present threshold is.
        Choose on dev data, and apply the threshold on test data.

        Returns:
            The `threshold` and the `shares` that it gives. If no threshold meets the targets,
            there is a warning, `met` is false, and `shares` has the least leaks.
        """
        given = zip(LEAKS, (character_leak, mention_leak, document_leak), strict=True)
        targets = {name: SHARE.check(name, value) for name, value in given if value is not None}
        if not targets:
            raise InputError("Give a target, such as mention_leak=0.01.")
        if not self.mentions.sensitive:
            raise InputError("Nothing is sensitive in this data, so it cannot choose a threshold.")
        masking = self._masking
        document_of = np.zeros(len(masking.texts), np.int64)
        document_of[self._kept] = self._document_of
        threshold = highest_threshold(masking, self._is_sensitive, document_of, targets)
        shares = self._over(masking.at_threshold(threshold or 0)).shares
        return choice_of(masking, targets, threshold, shares)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints under `redaction`. It holds no text of the data."""
        method = {"level": LEVEL, "unit": self._units.name, "units": self._units.count}
        method |= {"resamples": self._sampling.resamples, "seed": self._sampling.seed}
        optional = {
            "intervals": self.intervals and method | self._figures(SHARES)["intervals"],
            "slices": {name: part._figures(SHARES) for name, part in self.slices.items()},
            "choice": self.choice and self.choice.to_dict(),
            "doubts": list(self.doubts),
        }
        return {
            **self._figures(SHARES),
            "per_type": {name: part._figures(LEAKS) for name, part in self.per_type.items()},
            "signature": self.signature,
            **{name: value for name, value in optional.items() if value},
        }

    def to_pandas(self) -> pd.DataFrame:
        """A row per leak. In `marked`, what stays readable stands in square brackets."""
        import pandas as pd

        frame = pd.DataFrame(map(vars, self.leaks), columns=[f.name for f in fields(Leak)])
        parts = frame.pop("parts")
        if self._hides_text:
            return frame.drop(columns=["id", "document", "before", "after"])
        return frame.assign(
            text=["".join(text for text, _ in mention) for mention in parts],
            marked=["".join(f"[{t}]" if shows else t for t, shows in mention) for mention in parts],
            readable=[" ".join(t.strip() for t, shows in mention if shows) for mention in parts],
        )

    def tables(self) -> list[Table]:
        """The four shares, and then the leaks by type and by slice."""
        rows: list[list[Cell]] = [
            [figure_name(name), *self._cells(name), *totals]
            for name, totals in zip(SHARES, self._totals, strict=True)
        ]
        columns = ["figure", "share", *["interval"] * bool(self.intervals), "count", "of"]
        slicing = evidence_of(self._scores).slicing
        tables = (
            Table(columns, rows, title="Redaction", notes=[*self._notes(), self.signature]),
            self._breakdown("type", self.per_type, LEAKS),
            self._breakdown(slicing[0] if slicing else "", self.slices, SHARES),
            *(self.choice.tables() if self.choice else ()),
        )
        return [table for table in tables if table.rows]

    def __add__(self, other: Redaction) -> Redaction:
        if not isinstance(other, Redaction):
            return NotImplemented
        if self._sentences is not None or other._sentences is not None:
            raise InputError("Slices cannot be added. Add the whole results.")
        check_same_sensitive([self, other])
        return replace(
            self,
            _scores=self._scores + other._scores,
            _batches=self._batches + other._batches,
            _noted=tuple(dict.fromkeys(self._noted + other._noted)),
            _hides_text=self._hides_text or other._hides_text,
            choice=None,
        )

    def __radd__(self, other: int) -> Redaction:
        return self if other == 0 else NotImplemented  # lets sum() start from 0

    @cached_property
    def _masking(self) -> Masking:
        return Masking.join(self._batches)

    @cached_property
    def _units(self) -> Units:
        return Units.of(evidence_of(self._scores))

    @property
    def _kept(self) -> Array:
        return np.arange(len(self._masking.texts)) if self._sentences is None else self._sentences

    @cached_property
    def _is_sensitive(self) -> Array:
        spans = self._masking.references
        by_type = [self.sensitive is None or name in self.sensitive for name in spans.types]
        is_sensitive = np.array(by_type, bool)[spans.type]
        if self._sentences is None:
            return is_sensitive
        return np.asarray(is_sensitive & np.isin(spans.sentence, self._sentences))

    def _over(self, masking: Masking) -> Redaction:
        return replace(self, _batches=(masking,), choice=None, _counted=None)

    def _sentence_counts(self) -> Array:
        return self._masking.counts(self._is_sensitive) if self._counted is None else self._counted

    @cached_property
    def _document_of(self) -> Array:
        evidence = evidence_of(self._scores)
        return document_numbers(evidence.documents or (None,) * evidence.size)

    @cached_property
    def _samples(self) -> list[Sample]:
        """One for each share. A document is counted in its first sentence."""
        counts = self._sentence_counts()[self._kept]
        _, firsts = np.unique(self._document_of, return_index=True)
        for side in (PART, WHOLE):
            in_documents = np.bincount(self._document_of, counts[:, MENTIONS, side])
            counts[firsts, DOCUMENTS, side] = in_documents > 0
        tables = [(table, *np.nonzero(table)) for table in counts.swapaxes(0, 1)]
        return [Sample(rows, sides, table[rows, sides]) for table, rows, sides in tables]

    @cached_property
    def _totals(self) -> list[list[int]]:
        return [np.bincount(s.column, s.amount, 2).astype(int).tolist() for s in self._samples]

    @property
    def _size_doubts(self) -> tuple[str, ...]:
        if not self.intervals or not self.mentions.sensitive:
            return ()
        sizes = self._units.sizes(*of_share([self], MAIN).samples)
        return doubts_about(self.intervals[MAIN], sizes, self._units)

    def _leaked(self, kind: int) -> Leaked:
        return Leaked(self._totals[kind][WHOLE], self._totals[kind][PART])

    def _figures(self, shares: Sequence[str]) -> dict[str, Any]:
        characters = self.characters if "over_masking" in shares else self._leaked(CHARACTERS)
        intervals = {name: list(ends) for name, ends in self.intervals.items() if name in shares}
        return {
            "characters": asdict(characters),
            "mentions": asdict(self.mentions),
            "documents": asdict(self.documents),
            **{name: self.shares[name] for name in shares},
            **({"intervals": intervals} if intervals else {}),
        }

    def _cells(self, share: str) -> list[Figure]:
        interval = [percent_range(*self.intervals[share])] if self.intervals else []
        return [percent(self.shares[share]), *interval]

    def _notes(self) -> list[str]:
        notes = list(self._size_doubts)
        if self.intervals:
            units = f"{self._units.count:,} {self._units.name}"
            notes.insert(0, bootstrap_method(self._sampling.resamples, units))
        if self.documents.sensitive and not self.documents.leaked:
            bound = percent(unseen_share(self.documents.sensitive))
            notes.append(f"Nothing leaked, but up to {bound}% of such documents still may.")
        return notes

    def _breakdown(self, kind: str, parts: Mapping[str, Redaction], shares: Sequence[str]) -> Table:
        others = [name for name in shares if name != MAIN]
        rows: list[list[Cell]] = [
            [
                name,
                part.mentions.sensitive,
                part.mentions.leaked,
                *part._cells(MAIN),
                *(percent(part.shares[share]) for share in others),
            ]
            for name, part in parts.items()
        ]
        columns = [kind, "mentions", "leaked", figure_name(MAIN)]
        columns += [*["interval"] * bool(self.intervals), *map(figure_name, others)]
        doubted = [name for name, part in parts.items() if part._size_doubts]
        return Table(columns, rows, title=f"Leaks by {kind}", notes=too_little_of(doubted))


def of_share(systems: Sequence[Redaction], name: str) -> Statistic:
    def share(sums: Array, observed: Array) -> Array:
        with np.errstate(invalid="ignore"):
            return np.asarray(sums[..., PART] / sums[..., WHOLE])

    values = [system.shares[name] for system in systems]
    units = Units.of(*(evidence_of(system._scores) for system in systems))
    samples = [system._samples[SHARES.index(name)] for system in systems]
    has_data = bool(len(samples[0].amount))
    return Statistic(values, samples, 2, units, share, has_data, is_lower_better=True)


def check_same_sensitive(results: Sequence[Redaction]) -> None:
    if len(distinct := {result.sensitive for result in results}) > 1:
        lists = " against ".join(sorted(listing(names or ["all"]) for names in distinct))
        raise InputError(f"These results differ in {setting('sensitive')} ({lists}).")


def input_doubts(result: Redaction) -> list[str]:
    doubts = [*result._noted, *filter(None, [unknown_sensitive(result)])]
    return doubts if result.mentions.sensitive else [*doubts, _NOTHING_SENSITIVE]


def warn_of_leaks(result: Redaction) -> Redaction:
    """Of what is doubtful about the result, apart from its scores and its intervals."""
    for doubt in input_doubts(result):
        warn(doubt)
    return result


def scores_behind(result: Redaction) -> Scores:
    """These hold its settings, documents and slices."""
    return result._scores


def regrouped(result: Redaction, scores: Scores, hides_text: bool = False) -> Redaction:
    """With the documents, slices and doubts of other scores of the same sentences."""
    other = evidence_of(scores)
    evidence = replace(
        evidence_of(result._scores),
        documents=other.documents,
        slicing=other.slicing,
        noted=other.noted,
    )
    return replace(result, _scores=Scores(evidence), _hides_text=hides_text or result._hides_text)


def unknown_sensitive(result: Redaction) -> str | None:
    known = result._masking.references.used_types()
    if absent := sorted(set(result.sensitive or ()) - known):
        return (
            f"{setting('sensitive')} names {listing(map(repr, absent))}, which the references do "
            f"not have.{suggestion(absent[0], known)}"
        )
    return None
