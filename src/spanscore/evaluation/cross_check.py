"""Recomputes a score with the real seqeval."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

from spanscore.annotation.encoding import encode
from spanscore.annotation.schemes import BARE, SCHEMES
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, require_extra, setting
from spanscore.evaluation.evaluation import Evaluation
from spanscore.scoring.engine import Annotation
from spanscore.scoring.ratios import MEASURES
from spanscore.tables import Table, Tabular, percent

# seqeval misreads the letters of BILOU and BMES, so it gets the same grammar in IOBES letters.
_LETTERS = {"L": "E", "U": "S", "M": "I", BARE: "I"}


@dataclass(frozen=True, repr=False)
class CrossCheck(Tabular):
    average: str
    mode: str
    ours: tuple[float, ...]
    theirs: tuple[float, ...]

    @property
    def agrees(self) -> bool:
        return all(abs(a - b) < 1e-9 for a, b in zip(self.ours, self.theirs, strict=True))

    def to_dict(self) -> dict[str, Any]:
        return {"seqeval": dict(zip(MEASURES, self.theirs, strict=True)), "agrees": self.agrees}

    def tables(self) -> list[Table]:
        rows = [
            ["spanscore", *map(percent, self.ours)],
            [f"seqeval ({self.mode})", *map(percent, self.theirs)],
        ]
        note = (
            "They agree."
            if self.agrees
            else "They differ; docs/guides/seqeval.md lists the known reasons."
        )
        return [Table([self.average, "precision", "recall", "F1"], rows, (), "Cross-check", [note])]


def cross_check(evaluation: Evaluation) -> CrossCheck:
    require_extra("seqeval", setting("cross_check"))
    from seqeval import scheme as seqeval_schemes
    from seqeval.metrics import f1_score, precision_score, recall_score

    options, average = evaluation.options, evaluation.protocol.main_average
    if options.match != "exact":
        raise InputError(
            f"seqeval has only exact matching. Leave out {setting('match')} or "
            f"{setting('cross_check')}."
        )
    grammars = {SCHEMES[s.alphabet.scheme].grammar for s in evaluation.sides if s.alphabet}
    strict = options.repair == "discard" and grammars - {"IO"}
    predicted = evaluation.sides[1].alphabet
    grammar = SCHEMES[predicted.scheme].grammar if strict and predicted else "IOB2"
    grammar = "IOB2" if grammar == "IO" else grammar
    arguments = {"mode": "strict", "scheme": getattr(seqeval_schemes, grammar)} if strict else {}
    sides = [_tags(side, evaluation, grammar if strict else None) for side in evaluation.sides]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        theirs = tuple(
            float(
                measure(
                    *sides, average=average, zero_division=int(options.zero_division), **arguments
                )
            )
            for measure in (precision_score, recall_score, f1_score)
        )
    ours = tuple(getattr(getattr(evaluation.scores, average), measure) for measure in MEASURES)
    return CrossCheck(average, f"strict {grammar}" if strict else "default", ours, theirs)


def _tags(side: Annotation, evaluation: Evaluation, strict_grammar: str | None) -> list[list[str]]:
    """The tags as written, where seqeval can decode them itself; else tags made from the spans."""
    repair = side.options.repair if side.side == "predictions" else side.options.repair_references
    if side.alphabet and isinstance(side.data, Tags) and not side.is_cut:
        scored = side.scored_tags()
        names = [f"{_LETTERS.get(tag[0], tag[0])}-{tag[1]}" if tag else "O" for tag in scored]
        types = [name for name in map(side.scored_type, side.alphabet.types) if name]
        same_grammar = strict_grammar in (None, SCHEMES[side.alphabet.scheme].grammar)
        same_repair = repair == "error" or (repair == "discard") == bool(strict_grammar)
        if same_grammar and same_repair and len(set(types)) == len(types):
            return Tags(side.data.ids, tuple(names), side.data.offsets).rows()
    spans = side.mentions()
    if spans.loose.any() or not spans.is_flat() or not evaluation.scored_offsets[-1]:
        raise InputError(
            f"seqeval takes only tags, and the {side.side} have nested, discontinuous or unplaced "
            f"mentions. Leave out {setting('cross_check')}."
        )
    return encode(spans, evaluation.scored_offsets, strict_grammar or "IOB2").rows()
