"""Slices a result by a field of the references' records."""

from __future__ import annotations

from collections.abc import Collection

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, listing, quoted, setting, suggestion
from spanscore.scoring.scores import Scores
from spanscore.scoring.slices import sliced

DOCUMENT = "document"
_NO_FIELDS = "Slices need records with such a field, or documents."


def field_names(corpus: Corpus) -> set[str]:
    names = {name for fields in corpus.fields or () for name in fields or ()}
    return names | {DOCUMENT} if corpus.documents else names


def check_field(field: str | None, known: Collection[str], source: str, advice: str = "") -> None:
    if field is not None and field not in known:
        choices = f"Give {setting('by')} one of: {listing(sorted(known), 30)}."
        raise InputError(
            f"{source} has no field {quoted(field)}.{suggestion(field, known)} "
            + (advice or (choices if known else _NO_FIELDS))
        )


def sliced_by(field: str | None, scores: Scores, gold: Corpus) -> Scores:
    if field is None:
        return scores
    check_field(field, field_names(gold), gold.source)
    if field == DOCUMENT and gold.documents:
        return sliced(scores, gold.documents, field)
    return sliced(scores, [(fields or {}).get(field) for fields in gold.fields or ()], field)
