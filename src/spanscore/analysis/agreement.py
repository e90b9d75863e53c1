"""How far annotators agree: F1 for each pair, with the coefficients that correct for chance."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from statistics import pstdev
from typing import Any

import numpy as np

from spanscore._version import __version__
from spanscore.analysis.coefficients import coefficients
from spanscore.analysis.intervals import Interval
from spanscore.analysis.pairing import WRONG_TYPE, Pairing
from spanscore.analysis.pairwise import AnnotatorPair, PairwiseF1
from spanscore.analysis.panel import Panel
from spanscore.analysis.resampling import Sampling
from spanscore.annotation.spans import Span
from spanscore.errors import counted, listing
from spanscore.scoring.options import UNTYPED_MATCHES, Options
from spanscore.scoring.signature import describe, signature_line
from spanscore.tables import Cell, Table, Tabular, decimal, percent, percent_range

_SHOWN_CONFUSIONS = 10
_COEFFICIENTS = {
    "kappa": ("Fleiss' kappa", "equal IOB2 tags beyond chance; most are O, so it runs high"),
    "alpha": ("Krippendorff's alpha", "equal IOB2 tags beyond chance, even with unseen sentences"),
    "unitizing_alpha": ("unitizing alpha", "equal extents beyond chance; near misses earn credit"),
}


@dataclass(frozen=True)
class Mean:
    """The mean F1 of an annotator's pairs or on a type, with its `mentions` and `sentences`."""

    f1: float | None
    interval: Interval | None
    sentences: int
    mentions: int


@dataclass(frozen=True, repr=False)
class Agreement(Tabular):
    """How far annotators agree, as `agreement` measures it. Shares run from 0 to 1.

    Attributes:
        f1: The mean F1 of the pairs.
        interval: Its 95% bootstrap interval.
        deviation: The standard deviation of the pairs' F1.
        pairs: Each has the names `a` and `b`, `f1`, `interval`, and the `sentences`, `tokens`,
            `mentions_a` and `mentions_b` that both saw.
        annotators: For each name, the mean `f1` against the others with its `interval`, and the
            `sentences` and `mentions` of that annotator.
        per_type: The same for each type, with all annotators' mentions of it.
        confusion: How often a pair gave two different types to the same words.
        kappa: Fleiss' kappa on IOB2 tags.
        alpha: Krippendorff's alpha on those tags.
        unitizing_alpha: Krippendorff's alpha for units, on token positions.
        left_out: The reason for each of these measures that is `None`.
        sentences: How many sentences anybody saw.
        majority_mentions: How many mentions have a majority of those who saw their sentence.
        disputed_mentions: How many other mentions were given.
        disputed_sentences: The indices of the sentences that have those.
        repairs: How many mentions of each annotator had ill-formed tags.
        method: How the intervals were made, and whether they rest on too little.
        signature: The settings that decide the figures.
        doubts: Everything that was warned of on the way.
    """

    f1: float | None
    interval: Interval | None
    deviation: float | None
    pairs: list[AnnotatorPair]
    annotators: Mapping[str, Mean]
    per_type: Mapping[str, Mean]
    confusion: Mapping[tuple[str, str], int]
    kappa: float | None
    alpha: float | None
    unitizing_alpha: float | None
    left_out: Mapping[str, str]
    sentences: int
    majority_mentions: int
    disputed_mentions: int
    disputed_sentences: list[int]
    repairs: Mapping[str, int]
    method: str | None
    signature: str
    _panel: Panel = field(compare=False)
    doubts: tuple[str, ...] = ()

    def majority(self) -> list[list[Span]]:
        """Each sentence's mentions that more than half of those who saw it gave.

        They count characters in raw text, and otherwise tokens.
        """
        corpus, spans = self._panel.corpus, self._panel.vote.majority
        return corpus.in_characters(spans) if corpus.texts and corpus.words else spans.rows()

    def to_dict(self) -> dict[str, Any]:
        """Built-in values, as `spanscore agree --json` prints them. No key holds `None`."""

        def plain(values: Mapping[str, Any]) -> dict[str, Any]:
            known = {key: value for key, value in values.items() if value is not None}
            return {key: list(v) if isinstance(v, tuple) else v for key, v in known.items()}

        return plain(
            vars(self)
            | {
                "pairs": [plain(asdict(pair)) for pair in self.pairs],
                "annotators": {name: plain(asdict(m)) for name, m in self.annotators.items()},
                "per_type": {name: plain(asdict(m)) for name, m in self.per_type.items()},
                "confusion": [{"types": list(t), "count": n} for t, n in self.confusion.items()],
                "doubts": self.doubts or None,
                "_panel": None,
            }
        )

    def tables(self) -> list[Table]:
        """The pairs, the annotators, the types, the confused types and the coefficients."""
        confused: list[list[Cell]] = [[*types, n] for types, n in self.confusion.items()]
        title = "Types that were given to the same words"
        optional = [
            _table_of_means("annotator", self.annotators, "Each against the others"),
            _table_of_means("type", self.per_type, "By type"),
            Table(["type", "other type", "times"], confused[:_SHOWN_CONFUSIONS], title=title),
        ]
        shown = [table for table in optional if table.rows]
        return [self._table_of_pairs(), *shown, self._table_of_coefficients()]

    def _table_of_pairs(self) -> Table:
        rows: list[list[Cell]] = [
            [p.a, p.b, *_figures(p.f1, p.interval), p.sentences, p.mentions_a, p.mentions_b]
            for p in self.pairs
        ]
        mean: list[Cell] = ["mean", "", *_figures(self.f1, self.interval), "", "", ""]
        notes = ["F1 is the share of two annotators' mentions that match, where both have looked."]
        notes += [f"Intervals: {self.method}"] if self.method else []
        notes += [f"No {k}: {why}." for k, why in self.left_out.items() if k not in _COEFFICIENTS]
        if repairs := [f"{count:,} of {name}" for name, count in self.repairs.items() if count]:
            notes.append(f"Mentions with ill-formed tags: {listing(repairs)}.")
        notes.append(
            f"Mentions with a majority: {self.majority_mentions:,}. Left to a person: "
            f"{self.disputed_mentions:,}, in {len(self.disputed_sentences):,} of "
            f"{counted(self.sentences, 'sentence')}."
        )
        notes.append(self.signature)
        columns = ["a", "b", "F1", "interval", "sentences both saw", "mentions a", "mentions b"]
        return Table(columns, rows, [mean], "Agreement of each pair", notes)

    def _table_of_coefficients(self) -> Table:
        rows: list[list[Cell]] = []
        notes = ["1 is full agreement, and 0 is what chance would give."]
        for key, (name, meaning) in _COEFFICIENTS.items():
            if key in self.left_out:
                notes.append(f"No {name}: {self.left_out[key]}.")
            else:
                rows.append([name, decimal(getattr(self, key)), meaning])
        return Table(["measure", "value", "what it measures"], rows, (), "Beyond chance", notes)


def _figures(f1: float | None, interval: Interval | None) -> list[Cell]:
    return [percent(f1), percent_range(*interval) if interval else ""]


def _table_of_means(heading: str, means: Mapping[str, Mean], title: str) -> Table:
    rows: list[list[Cell]] = [
        [name, *_figures(mean.f1, mean.interval), mean.sentences, mean.mentions]
        for name, mean in means.items()
    ]
    return Table([heading, "mean F1", "interval", "sentences", "mentions"], rows, title=title)


def measure_agreement(panel: Panel, options: Options, sampling: Sampling) -> Agreement:
    """The panel's mentions are already mapped and filtered. `options` say when two match."""
    pairwise = PairwiseF1(panel, options, sampling)
    pairs = pairwise.pairs
    f1, interval = pairwise.mean_of(range(len(pairs)))
    annotators = {}
    for name, (mentions, seen) in panel.annotators.items():
        theirs = [index for index, pair in enumerate(pairs) if name in (pair.a, pair.b)]
        annotators[name] = Mean(*pairwise.mean_of(theirs), int(seen.sum()), len(mentions))
    found = coefficients(panel)
    left_out = {key: reason for key, reason in found.items() if isinstance(reason, str)}
    values = {key: value for key, value in found.items() if not isinstance(value, str)}
    if not pairs:
        left_out["f1"] = "no pair marked a mention in the sentences that both saw"
    elif sampling.resamples and not interval:
        left_out["interval"] = "one sentence cannot be resampled"
    return Agreement(
        f1=f1,
        interval=interval,
        deviation=pstdev(pair.f1 or 0 for pair in pairs) if pairs else None,
        pairs=pairs,
        annotators=annotators,
        per_type={} if options.match in UNTYPED_MATCHES else _per_type(panel, pairwise),
        confusion=_confusion(panel),
        kappa=values.get("kappa"),
        alpha=values.get("alpha"),
        unitizing_alpha=values.get("unitizing_alpha"),
        left_out=left_out,
        sentences=len(panel.corpus),
        majority_mentions=len(panel.vote.majority),
        disputed_mentions=len(panel.vote.disputed),
        disputed_sentences=np.unique(panel.vote.disputed.sentence).tolist(),
        repairs=panel.repairs,
        method=" ".join([f"{pairwise.method}.", *pairwise.doubts(interval)]) if interval else None,
        signature=_signature(options),
        _panel=panel,
    )


def _per_type(panel: Panel, pairwise: PairwiseF1) -> dict[str, Mean]:
    mentions = np.zeros(len(panel.types), np.int64)
    occurs = np.zeros((len(panel.types), len(panel.corpus)), bool)
    for table, _ in panel.annotators.values():
        mentions += np.bincount(table.type, minlength=len(panel.types))
        occurs[table.type, table.sentence] = True
    means = {
        name: Mean(*pairwise.of_type(index), int(occurs[index].sum()), int(mentions[index]))
        for index, name in enumerate(panel.types)
    }
    return {name: mean for name, mean in means.items() if mean.f1 is not None}


def _confusion(panel: Panel) -> dict[tuple[str, str], int]:
    """The commonest first. Mentions that everybody gave are set aside, which saves most work."""
    contested = panel.without_unanimous()
    found: Counter[tuple[int, int]] = Counter()
    for a, b, both in contested.pairs():
        pairing = Pairing.of(*(contested.annotators[name].within(both) for name in (a, b)))
        types = np.sort(np.stack(pairing.types())[:, pairing.kind == WRONG_TYPE], axis=0)
        found.update(zip(*types.tolist(), strict=True))
    return {(panel.types[a], panel.types[b]): count for (a, b), count in found.most_common()}


def _signature(options: Options) -> str:
    settings = {"protocol": "agreement", "match": options.match, "repair": options.repair}
    unused = ("repair_references", "prediction_map", "macro_over", "zero_division")
    settings |= {name: value for name, value in describe(options).items() if name not in unused}
    return signature_line({**settings, "version": __version__})
