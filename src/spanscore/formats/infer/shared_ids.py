"""Finds the field that pairs records which stand in another order and have no usual id."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from spanscore.errors import notices, setting, warn
from spanscore.formats.field_names import is_id_like_name, is_record_id_name, simplified
from spanscore.formats.plan import ReadPlan, References
from spanscore.formats.records.metadata import (
    as_known,
    id_field,
    names_in,
    other_fields,
    unique_names,
)

# The samples of two longer files in different orders may have no record in common.
_MANY_RECORDS = 1000

Names = list[str | None]


class SharedId(NamedTuple):
    """`gold` is `None` where the references' own ids serve, such as the names of their files."""

    gold: str | None
    predicted: str


def shared_id(plan: ReadPlan) -> SharedId | None:
    """A field that names each record on both sides, and shows that their orders differ."""
    if not plan.references or plan.paired or plan.options.id_field:
        return None
    sample, gold = _first_records(plan), plan.references.plan
    if not (fields := _unique_fields(plan, sample)):
        return None
    gold_sample = _first_records(gold) if gold else []
    ids = names_in(gold_sample, id_field(gold_sample)) if gold_sample else None
    ids = ids or plan.references.corpus.ids or []
    own = names_in(sample, plan.shape.id if plan.shape else id_field(sample)) or []
    has_known_ids = not set(ids).isdisjoint(own)
    if has_known_ids and _differ(ids, own):
        return None  # their ids pair them
    gold_fields = _unique_fields(gold, gold_sample) if gold else {}
    found = _under_one_name(gold_fields, fields, plan.references, plan.source)
    if not (found or has_known_ids):
        found = _under_two_names(gold_fields, fields, plan.references, plan.source)
    if found:
        notices.info(
            f"Pairing the records by {found.predicted!r}, which both sides have in another order."
        )
    return found


def with_id(plan: ReadPlan, key: str) -> ReadPlan:
    shape = plan.shape and replace(plan.shape, id=key)
    layout = plan.layout and replace(plan.layout, sentence=plan.layout.header.index(key))
    options = replace(plan.options, id_field=key)
    unread = {name: value for name, value in plan.unread.items() if name != key}
    return replace(plan, shape=shape, layout=layout, options=options, unread=unread)


def _under_one_name(
    gold: dict[str, Names], fields: dict[str, Names], references: References, source: str
) -> SharedId | None:
    for gold_key, key in product(gold, fields):
        wanted, found = gold[gold_key], fields[key]
        if not (_is_one_name(gold_key, key) and _differ(wanted, found)):
            continue
        is_long = min(len(wanted), len(found)) >= _MANY_RECORDS
        if is_id_like_name(key) and (is_long or not set(wanted).isdisjoint(found)):
            return SharedId(gold_key, key)
        if gold_key == key and set(wanted) == set(found):
            warn(
                f"{source} has the values of {key!r} in another order than "
                f"{references.corpus.source}, and is paired by position. To pair by it, pass "
                f"{setting('id_field', key)}."
            )
    return None


def _under_two_names(
    gold: dict[str, Names], fields: dict[str, Names], references: References, source: str
) -> SharedId | None:
    """Only the values vouch for it, so most must be known."""
    gold_keys, keys = (list(filter(is_record_id_name, side)) for side in (gold, fields))
    for gold_key, key in product(gold_keys, keys):
        if not (_differ(gold[gold_key], fields[key]) or _is_count(fields[key])):
            return None  # they are in step

    @cache
    def values_of(named: str | None) -> Names:
        if named and references.plan:
            return _whole_field(references.plan, named) or gold[named]
        return references.corpus.ids or []

    for named, key in product([None, *gold_keys], keys):
        wanted = values_of(named)
        found = as_known(fields[key], known := set(wanted))
        if 2 * len(known.intersection(found)) <= len(found) or not _differ(wanted, found):
            continue
        if not _is_count(found):
            return SharedId(named, key)
        warn(
            f"{key!r} in {source} has the references' ids in another order, but may only count "
            f"the records, so they are paired by position. To pair by it, call it "
            f"{named or 'id'!r}."
        )
    return None


def _whole_field(plan: ReadPlan, key: str) -> Names:
    """The predictions' first records may be about any of the references."""
    batches = plan.records.batches() if plan.records else ()
    return [name for batch in batches for name in names_in(batch.values, key) or ()]


def _is_count(names: Names) -> bool:
    return any(names == list(map(str, range(first, first + len(names)))) for first in (0, 1))


def _first_records(plan: ReadPlan) -> list[dict[str, Any]]:
    if plan.records:
        return [record for record in plan.records.sample if isinstance(record, dict)]
    return plan.columns.first_rows if plan.columns else []


def _unique_fields(plan: ReadPlan, sample: list[dict[str, Any]]) -> dict[str, Names]:
    """Those beside its id in which each record has a value of its own."""
    keys = other_fields(plan.unread, [plan.shape.id] if plan.shape else [], {})
    return {key: names for key in sorted(keys) if (names := unique_names(sample, key))}


def _differ(one: Names, other: Names) -> bool:
    return one[: len(other)] != other[: len(one)]


def _is_one_name(one: str, other: str) -> bool:
    """Such as `meta.note_id` and `noteId`."""
    return simplified(one.rpartition(".")[2]) == simplified(other.rpartition(".")[2])
