"""Notices a perfect score that comes from the predictions' own copy of the references.

No reader knows every name and shape of a prediction, so what it passed over is judged afterwards.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from spanscore.errors import InputError, listing, setting, silence, warn
from spanscore.formats import field_names as names
from spanscore.formats.dialects import DIALECTS
from spanscore.formats.infer.planning import complete
from spanscore.formats.infer.sides import part_plans
from spanscore.formats.plan import ReadPlan

_ITEMS = 20
_NO_PREDICTION = re.compile(
    r"\b(ids?|idx|index|masks?|offsets?|scores?|prob\w*|conf\w*|logits?|tokens?|words?|lemmas?|"
    r"[ux]?pos|chunks?|deps?|heads?|sents?|sentences?|relations?|events?|comments?|errors?|"
    r"warnings?|meta\w*|usage|instruction|input|prompt|lang\w*|source|split|name|version|reason\w*|"
    r"time\w*|date|at|by|expected|annotator|agreement|types|classes|document)\b"
    r"|^(model|system|text|answer|status|object|url)$"
)


def check_perfect_score(plan: ReadPlan) -> None:
    """For predictions that turned out to equal the references."""
    if plan.parts:
        with silence():
            plan = complete(next(part_plans(plan)))
    if plan.paired or plan.options.tag_column or plan.options.select:
        return
    _check_passed_over(plan)
    if plan.is_certain:
        return
    gold = plan.references.plan if plan.references else None
    unread, shared = _with_metadata(_all_unread(plan)), _with_metadata(gold.unread if gold else {})
    suspects = [key for key, value in unread.items() if _may_be_prediction(key, value)]
    suspects = [key for key in suspects if key not in shared or names.is_prediction_name(key)]
    if not suspects:
        return
    problem = (
        f"What was read from {plan.source} equals the references, and may be a copy of them, since "
        f"{listing(map(repr, suspects))} was not read. Name the field of the predictions with "
        f"{setting('prediction_column')}."
    )
    if any(isinstance(unread[key], list) or names.is_prediction_name(key) for key in suspects):
        raise InputError(problem)
    warn(problem)


def _check_passed_over(plan: ReadPlan) -> None:
    """Some dialects make records of their own, which lack whatever was added to the file's."""
    rows = (row for row in DIALECTS if row.name == plan.format.name)
    dialect = next((row for row in rows if row.records or row.name == "tab"), None)
    if dialect is None or not plan.file.is_json:
        return
    for key in _keys_of_lists(plan.file.json.values().sample[:1]):
        if "pred" in key.lower() and key not in dialect.records:
            raise InputError(
                f"What was read from {plan.source} equals the references, and may be a copy of "
                f"them, since {key!r} was not read. Say where the predictions are with "
                f"{plan.select_flag}."
            )


def _keys_of_lists(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value[:_ITEMS]:
            yield from _keys_of_lists(item)
    elif isinstance(value, dict):
        for key, held in value.items():
            if isinstance(held, list):
                yield key
            yield from _keys_of_lists(held)


def _all_unread(plan: ReadPlan) -> Mapping[str, Any]:
    """Predictions may begin after the sample by which the file was planned."""
    if not (plan.records and plan.records.is_sampled):
        return plan.unread
    from spanscore.formats.records.stream import first_values

    read = plan.records.fields.keys() - plan.unread.keys()
    fields = first_values(record for _, record in plan.records)
    return {str(key): value for key, value in fields.items() if key not in read}


def _with_metadata(unread: Mapping[str, Any]) -> dict[str, Any]:
    """What is under `meta` counts as text, since a list there is more often a setting."""
    found = dict(unread)
    for holder in ("meta", "metadata"):
        if isinstance(held := unread.get(holder), Mapping):
            found |= {f"{holder}.{k}": str(v) if type(v) is list else v for k, v in held.items()}
    return found


def _may_be_prediction(key: str, value: Any) -> bool:
    if isinstance(value, (int, float)) or not key.strip() or names.is_reference_name(key):
        return False
    return not _NO_PREDICTION.search(names.as_words(key.rpartition(".")[2]))
