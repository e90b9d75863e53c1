"""Reads spaCy's documents: what `Doc.to_json()` gives, and a `DocBin`."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

from spanscore import limits
from spanscore.errors import InputError, require_extra
from spanscore.formats.infer.marks import is_docbin
from spanscore.formats.infer.records import with_shape
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.stream import Numbered, Stream


def plan(plan: ReadPlan) -> ReadPlan:
    """Either form, since a user who names the format need not say which."""
    if plan.format.name == "docbin" or is_docbin(plan.file):
        word, docs = "document", _alike(enumerate(_documents(plan.file), 1))
    else:
        word, docs = plan.file.json.records.word, _alike(plan.file.json.records)
    return with_shape(replace(plan, records=Stream.of(word, lambda: docs)))


def _alike(values: Numbered) -> list[tuple[int, Any]]:
    """spaCy leaves out the `ents` and the groups of spans that a document does not have."""
    numbered = [(number, copy(doc)) for number, doc in values]
    docs = [doc for _, doc in numbered if isinstance(doc, dict) and "tokens" in doc]
    for doc in docs:
        if isinstance(doc.get("spans"), dict):
            doc.update({f"spans.{name}": group for name, group in doc.pop("spans").items()})
    layers = dict.fromkeys(
        key
        for doc in docs
        for key, spans in doc.items()
        if spans and (key == "ents" or key.startswith("spans."))
    )
    for doc in docs:
        for key in ("ents", *(key for key in doc if key.startswith("spans."))):
            if key not in layers:
                doc.pop(key, None)
        for key in layers or ([] if "spans" in doc else ["ents"]):
            doc.setdefault(key, [])
    return numbered


def _documents(file: InputFile) -> Iterator[dict[str, Any]]:
    require_extra("spacy", f"Reading the DocBin {file.path}")
    data = _within_limits(file)
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        for doc in DocBin(store_user_data=True).from_bytes(data).get_docs(Vocab()):
            groups = {name: _spans(group) for name, group in doc.spans.items()}
            meta = {key: value for key, value in doc.user_data.items() if isinstance(key, str)}
            tokens = [{"text": token.text} for token in doc]
            record = {"text": doc.text, "tokens": tokens, "ents": _spans(doc.ents)}
            yield {"id": meta.get("id"), **record, "meta": meta, "spans": groups}
    except Exception as error:  # spaCy lets the errors of zlib, msgpack and NumPy through
        raise InputError(
            f"{file.path} is not a whole spaCy DocBin ({error}). Save it again."
        ) from None


def _spans(spans: Any) -> list[dict[str, Any]]:
    return [{"start": s.start_char, "end": s.end_char, "label": s.label_} for s in spans]


def _within_limits(file: InputFile) -> bytes:
    data, unpacker, size = bytearray(), zlib.decompressobj(), 0
    for block in file.byte_blocks():
        data += block
        limits.check_size(len(data), limits.MAX_DOCUMENT_BYTES, str(file.path), "Split it.")
        with suppress(zlib.error):  # spaCy says so
            while block and not unpacker.eof:
                size += len(unpacker.decompress(block, limits.MIB))
                limits.check_expansion(size, len(data), str(file.path))
                block = unpacker.unconsumed_tail
    return bytes(data)
