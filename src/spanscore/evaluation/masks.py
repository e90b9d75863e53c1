"""Loads predictions as a redactor's masks, for `redaction` and for its metric module."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from spanscore.analysis.resampling import document_ids
from spanscore.annotation.arrays import as_builtin
from spanscore.evaluation.lists import load_lists
from spanscore.evaluation.paired import Paired
from spanscore.evaluation.plan import Plan
from spanscore.scoring.options import OF_MATCHING, Options
from spanscore.scoring.tag_input import as_sentences

MASKING = Options.group().without(*OF_MATCHING)
# A mask of any type hides. Under this match, other names for types are no doubt.
ANY_TYPE = {"match": "boundary"}

_UNTYPED = "MASK"


def load_masks(
    references: Any, predictions: Any, plan: Plan, documents: Any = None, **text: Any
) -> Paired:
    """`text` has the tokens or the texts."""
    rows = as_sentences(predictions, "predictions", "a list of masks")
    rows = list(map(as_builtin, rows))
    masks = [list(map(_typed, row)) if isinstance(row, (list, tuple)) else row for row in rows]
    paired = load_lists(references, masks, plan, **text)
    if documents is None:
        return paired
    gold = replace(paired.references, documents=document_ids(documents, len(paired.references)))
    return replace(paired, references=gold)


def _typed(mask: Any) -> Any:
    """Masks need no type, but spans do."""
    if isinstance(mask, Mapping) and mask.keys() <= {"start", "end", "score", "confidence"}:
        return {**mask, "label": _UNTYPED}
    return (*mask, _UNTYPED) if isinstance(mask, (tuple, list)) and len(mask) == 2 else mask
