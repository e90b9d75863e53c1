"""Lends the references' text to predicted character spans that come without one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, counted, listing, quoted, setting, warn
from spanscore.formats.dialects import DIALECTS
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.metadata import as_known, names_in
from spanscore.formats.records.stream import Batch, Numbered, in_batches
from spanscore.formats.text import read_text

_COUNT_CHARACTERS = {dialect.name for dialect in DIALECTS if dialect.offsets}


def with_reference_text(batches: Iterable[Batch], plan: ReadPlan) -> Iterator[Batch]:
    assert plan.shape and plan.references
    shape, source, gold = plan.shape, plan.source, plan.references.corpus
    numbered = [pair for batch in batches for pair in zip(*batch, strict=True)]
    records = [record for _, record in numbered]
    ids = as_known(names_in(records, shape.id) or [], gold.ids or ())
    if whole := _brat_texts(ids or [plan.file.path.stem] * len(records), plan):
        return _with_texts(numbered, whole)
    # A sentence that was cut from a document has no line, and its offsets did not count from it.
    has_records = gold.texts and gold.lines is not None
    if gold.words is None or not (has_records or gold.tokens_given):
        raise InputError(
            f"{source} has spans without their text, so it is not clear what they count. "
            f"Add each record's text or tokens, or pass {setting('prediction_offsets', 'tokens')}."
        )
    texts = gold.texts or list(map(gold.separator().join, gold.tokens()))
    if ids and gold.ids and ids != gold.ids and set(ids) & set(gold.ids) - {None}:
        texts = _by_id(ids, texts, source, gold)
    elif ids and ids != gold.ids and len(ids) == len(texts) and (gold.ids or _are_shuffled(ids)):
        # Once they have the references' text, nothing else can show a wrong order.
        warn(
            f"The ids of {source} ({listing(ids, 4)}) are not in {gold.source}, so its spans are "
            "paired by position. Give both the same ids, and the order cannot matter."
        )
    if len(records) != len(texts):
        raise InputError(
            f"{source} has {counted(len(records), 'record')} for the {len(texts):,} of "
            f"{gold.source}. Give one each, in order."
        )
    return _with_texts(numbered, texts)


def _brat_texts(names: list[str | None], plan: ReadPlan) -> list[str] | None:
    """Records that are named after brat's documents count through their whole texts."""
    gold = plan.references
    if not (plan.options.offsets or plan.format.name in _COUNT_CHARACTERS):
        return None
    if not (
        gold and gold.plan and gold.plan.format.name == "brat" and gold.plan.file.path.is_dir()
    ):
        return None
    if len(set(names)) < len(names) or not set(names) <= set(gold.corpus.documents or ()):
        return None
    files = (gold.plan.file.path / f"{name}.txt" for name in names)
    return [read_text(file, plan.options.encoding, keep_line_ends=True) for file in files]


def _with_texts(numbered: Numbered, texts: list[str]) -> Iterator[Batch]:
    pairs = zip(numbered, texts, strict=True)
    return in_batches((number, {**record, "text": text}) for (number, record), text in pairs)


def _are_shuffled(ids: list[str | None]) -> bool:
    found = [re.fullmatch(r"\D*(\d{1,18})", name or "") for name in ids]
    numbers = [int(match[1]) for match in found if match]
    return len(numbers) == len(ids) and numbers != sorted(numbers)


def _by_id(ids: list[str | None], texts: list[str], source: str, gold: Corpus) -> list[str]:
    known: dict[str | None, str] = {}
    for name, text in zip(gold.ids or (), texts, strict=True):
        if known.setdefault(name, text) != text:
            raise InputError(
                f"{gold.source} has the id {quoted(name)} more than once, and {source} has other "
                "ids or another order. Give each record an id of its own."
            )
    for name in ids:
        if name not in known:
            raise InputError(
                f"{source} has the id {quoted(name)}, which is missing from {gold.source}. "
                "Check that both are the same split."
            )
    return [known[name] for name in ids]
