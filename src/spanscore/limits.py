"""Bounds on input, set far above real corpora, so that a bad file fails fast."""

from __future__ import annotations

from spanscore.errors import InputError

MIB = 2**20

MAX_LINE_BYTES = 64 * MIB
MAX_ROW_BYTES = 1 * MIB
MAX_SENTENCE_BYTES = 64 * MIB
MAX_DOCUMENT_BYTES = 256 * MIB
MAX_DECOMPRESSED_BYTES = 4096 * MIB
MAX_COMPRESSION_RATIO = 200
MAX_JSON_DEPTH = 64
MAX_TYPES = 20_000
MAX_TAGS = 4 * MAX_TYPES + 1

_RATIO_APPLIES_FROM = 32 * MIB


def check_type_count(count: int, where: str, limit: int = MAX_TYPES) -> None:
    if count > limit:
        raise InputError(
            f"{where}: more than {MAX_TYPES:,} distinct types, which is the limit. "
            "Check that these are the labels and not the words."
        )


def check_size(size: int, limit: int, what: str, advice: str) -> None:
    if size > limit:
        raise InputError(
            f"{what} is larger than {limit // MIB:,} MiB, which is the limit. {advice}"
        )


def check_expansion(unpacked: int, packed: int, source: str) -> None:
    advice = "If it really is a corpus, unpack it yourself."
    check_size(unpacked, MAX_DECOMPRESSED_BYTES, f"{source}, once decompressed,", advice)
    if unpacked > _RATIO_APPLIES_FROM and unpacked > MAX_COMPRESSION_RATIO * packed:
        raise InputError(
            f"{source} decompresses to over {MAX_COMPRESSION_RATIO} times its size, "
            f"which is the limit. {advice}"
        )
