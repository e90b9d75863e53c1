"""A run that can be attached to a ticket: it has its figures, and none of the data's text."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from spanscore.errors import InputError, counted, setting, text_hidden, warn, without_quotes
from spanscore.runs.record import RunRecord
from spanscore.scoring.doubts import doubts_about
from spanscore.scoring.scores import Scores, evidence_of

if TYPE_CHECKING:
    from spanscore.annotation.corpus import Corpus

_WORD = re.compile(r"\w+")
# A mention such as "2" or "UK" turns up in other names by chance.
_TELLING_LENGTH = 3
_LONGEST_MENTION = 12  # in words
_SAFE_DETAILS = ("kind", "revision", "labels", "aggregation")


def scores_without_text(scores: Scores, gold: Corpus | None) -> Scores:
    """Text gets into scores through doubts, and through names that were taken from the data."""
    evidence = evidence_of(scores)
    with text_hidden():
        of_types = set(map(without_quotes, doubts_about(scores)))
    noted = tuple(
        d for d in dict.fromkeys(map(without_quotes, evidence.noted)) if d not in of_types
    )
    field, values = evidence.slicing or ("", ())
    invented = set(evidence.counts.types) - evidence.scored_types()[0]
    from_text = _from_text({*values, *invented}, gold)
    if count := len(from_text & invented):
        raise InputError(
            f"{setting('no_text', True)} cannot hold: {counted(count, 'predicted type')} would "
            f"show a mention of the data. Rename or drop them with {setting('prediction_map')}."
        )
    if gold is not None and _are_types_text(gold):
        raise InputError(
            f"{setting('no_text', True)} cannot hold: most references have their own text as their "
            f"type. Name the column or field of the types with {setting('tag_column')}."
        )
    ids = {*(gold.ids or ()), *(gold.documents or ())} if gold is not None else set()
    if from_text or (values and ids.issuperset(values)):
        numbers = {name: f"slice {n}" for n, name in enumerate(dict.fromkeys(values), 1)}
        evidence = replace(evidence, slicing=(field, tuple(map(numbers.__getitem__, values))))
    elif values and gold is None:
        warn(
            "A finished result has no text to check its slices' names against, so "
            f"{setting('no_text', True)} keeps them. Check that they give nothing away, or compare "
            "the predictions or the runs."
        )
    return Scores(replace(evidence, noted=noted))


def record_without_text(record: RunRecord) -> RunRecord:
    """A system's details may hold a prompt with examples."""
    details = {
        name: value
        for name, value in record.model_details.items()
        if name in _SAFE_DETAILS or isinstance(value, (int, float))
    }
    doubts = record.doubts and list(map(without_quotes, record.doubts))
    return replace(record, model_details=details, doubts=doubts, others={})


def _from_text(names: Collection[str], gold: Corpus | None) -> set[str]:
    """Those that are one of the texts, or have a reference mention in them."""
    if not names or gold is None or (wording := gold.wording()) is None:
        return set()
    texts = [*wording.texts, *filter(None, wording.strings(gold.spans))]
    known = {tuple(_WORD.findall(text)) for text in texts if len(text) >= _TELLING_LENGTH}

    def has_text(words: tuple[str, ...]) -> bool:
        starts, sizes = range(len(words)), (*range(1, _LONGEST_MENTION + 1), len(words))
        return any(words[start : start + size] in known for start in starts for size in sizes)

    return {name for name in names if has_text(tuple(_WORD.findall(name)))}


def _are_types_text(gold: Corpus) -> bool:
    """As when the tokens were read as tags."""
    if (wording := gold.wording()) is None:
        return False
    spans = gold.spans
    typed = zip(spans.type.tolist(), wording.strings(spans), strict=True)
    return 2 * sum(spans.types[number] in (text or "").split() for number, text in typed) > len(
        spans
    )
