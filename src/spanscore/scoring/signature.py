"""The line that says how a score was computed, and on what."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from spanscore.annotation.arrays import Array, run_starts
from spanscore.annotation.span_table import SpanTable
from spanscore.scoring.options import Options, TypeMap

# Settings that describe how predictions were made or read. They do not decide comparability.
DESCRIPTIVE = frozenset({"scheme", "scheme_references", "prediction_map", "threshold", "version"})

_SHIFTS = [np.array(bits, np.uint64) for bits in (30, 27, 31)]
_FACTORS = [np.array(factor, np.uint64) for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)]
FINGERPRINT_DIGITS = 12
_LONGEST_LIST = 160
_RESERVED = re.compile(r"[|:,=%\s\x00-\x1f\x7f-\x9f]")


def sentence_digests(spans: SpanTable) -> Array:
    """A hash of each sentence's mentions, so that batches join into the whole's fingerprint.

    Stored results are compared by this value, so it must never change.
    """
    pieces, owner = spans.pieces()
    hashes = mix(_type_hashes(spans.types)[pieces.type] + pieces.start.astype(np.uint64))
    hashes = mix(hashes + pieces.end.astype(np.uint64))
    if len(pieces) > len(spans):
        # Mixing a mention's sum once more tells its fragments from mentions of their own.
        first = np.flatnonzero(run_starts(owner))
        sums = np.add.reduceat(hashes, first)
        hashes = np.where(np.bincount(owner) > 1, mix(sums), sums)
    digests = np.zeros(spans.size, np.uint64)
    np.add.at(digests, spans.sentence, hashes)
    return digests


@lru_cache(64)
def _type_hashes(types: tuple[str, ...]) -> Array:
    return np.array([int(_digest(_utf8(name)), 16) for name in types], np.uint64)


def signature_line(settings: Mapping[str, str]) -> str:
    return "|".join(f"{name}:{value}" for name, value in settings.items())


def fingerprint(digests: Array) -> str:
    return _digest(digests.astype("<u8").tobytes())


def describe(options: Options) -> dict[str, str]:
    """The options that do not depend on the input."""
    return {
        "repair_references": options.repair_references,
        "prediction_map": mapping_field(options.prediction_map),
        "type_map": mapping_field(options.type_map),
        "types": "all" if options.types is None else names_field(options.types),
        "exclude_types": names_field(options.exclude_types),
        "macro_over": options.macro_over if options.types is None else "types",
        "zero_division": f"{options.zero_division:g}",
        **({"ignore": names_field(map(str, options.ignored_tags))} if options.ignored_tags else {}),
        **{name: _written(value) for name, value in options.later_options().items()},
    }


def _written(value: object) -> str:
    if isinstance(value, tuple):  # a threshold per type
        return mapping_field(tuple((name, _written(number)) for name, number in value))
    return repr(value).removesuffix(".0") if isinstance(value, float) else _escape(str(value))


def names_field(names: Iterable[str]) -> str:
    return _joined(map(_escape, names))


def mapping_field(pairs: TypeMap) -> str:
    return _joined(f"{_escape(old)}={_escape(new or '')}" for old, new in pairs)


def _joined(items: Iterable[str]) -> str:
    text = ",".join(items)
    return (text or "none") if len(text) <= _LONGEST_LIST else "#" + _digest(_utf8(text))


def _escape(name: str) -> str:
    return _RESERVED.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:FINGERPRINT_DIGITS]


def mix(values: Array) -> Array:
    """The SplitMix64 finaliser."""
    values = (values ^ (values >> _SHIFTS[0])) * _FACTORS[0]
    values = (values ^ (values >> _SHIFTS[1])) * _FACTORS[1]
    return np.asarray(values ^ (values >> _SHIFTS[2]))
