"""Reads spaCy's documents: what `Doc.to_json()` gives, and a `DocBin`."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from spanscore import limits
from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, require_extra
from spanscore.formats.infer.marks import is_docbin
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.json_values import read_records
from spanscore.formats.records.sentences import read_record_stream


def read_json(plan: ReadPlan) -> Iterator[Corpus]:
    path, options = plan.file.path, plan.options
    if is_docbin(InputFile(path)):  # named as spaCy's, without saying which of the two
        return read_binary(plan)
    word, docs = read_records(path, options.encoding)
    return read_record_stream(_alike(docs), str(path), word, options)


def read_binary(plan: ReadPlan) -> Iterator[Corpus]:
    path, options = plan.file.path, plan.options
    docs = _alike(enumerate(_documents(path), 1))
    return read_record_stream(docs, str(path), "document", options)


def _alike(numbered: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """spaCy leaves out the `ents` and the groups of spans that a document does not have."""
    numbered = list(numbered)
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
    return iter(numbered)


def _documents(path: Path) -> Iterator[dict[str, Any]]:
    require_extra("spacy", f"Reading the DocBin {path}")
    data = _within_limits(path)
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        for doc in DocBin(store_user_data=True).from_bytes(data).get_docs(Vocab()):
            groups = {name: _spans(group) for name, group in doc.spans.items()}
            own = {key: value for key, value in doc.user_data.items() if isinstance(key, str)}
            tokens = [{"text": token.text} for token in doc]
            record = {"text": doc.text, "tokens": tokens, "ents": _spans(doc.ents)}
            yield {"id": own.get("id"), **record, "meta": own, "spans": groups}
    except Exception as error:  # spaCy lets the errors of zlib, msgpack and NumPy through
        raise InputError(f"{path} is not a whole spaCy DocBin ({error}). Save it again.") from None


def _spans(spans: Any) -> list[dict[str, Any]]:
    return [{"start": s.start_char, "end": s.end_char, "label": s.label_} for s in spans]


def _within_limits(path: Path) -> bytes:
    data, unpacker, size = bytearray(), zlib.decompressobj(), 0
    for block in InputFile(path).raw_blocks():
        data += block
        limits.check_size(len(data), limits.MAX_DOCUMENT_BYTES, str(path), "Split it.")
        with suppress(zlib.error):  # spaCy says so
            while block and not unpacker.eof:
                size += len(unpacker.decompress(block, limits.MIB))
                limits.check_expansion(size, len(data), str(path))
                block = unpacker.unconsumed_tail
    return bytes(data)
