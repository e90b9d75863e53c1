"""A result as a value that JSON can hold. Only this module knows its keys.

Users store states, so every later release must read version 1. A new key is optional.
"""

from __future__ import annotations

import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.decoding import Decoding
from spanscore.errors import InputError, quoted
from spanscore.scoring.counts import OUTCOMES, Counts
from spanscore.scoring.evidence import Evidence, SecondaryScore
from spanscore.scoring.groups import Groups
from spanscore.scoring.options import KnownLevels, Options

VERSION = 1

State = dict[str, Any]

_PLAIN = ("tokens", "equal_tags", "protocol", "main_average", "has_ignored")
_PAIRS = ("protocol_settings", "reading_settings", "tallies")


def state_of(evidence: Evidence) -> State:
    sides = evidence.references, evidence.predictions
    groups, slicing = evidence.groups, evidence.slicing
    return {
        "version": VERSION,
        "options": _options_state(evidence.options, {n for side in sides for n in side.types}),
        "counts": _counts_state(evidence.counts),
        "digests": _packed(evidence.digests, "<u8"),
        "references": _decoding_state(evidence.references),
        "predictions": _decoding_state(evidence.predictions),
        **{name: getattr(evidence, name) for name in _PLAIN},
        **{name: list(map(list, getattr(evidence, name))) for name in _PAIRS},
        "secondary": [
            [name, average, _counts_state(counts), _options_state(options, set())]
            for name, average, counts, options in evidence.secondary
        ],
        "views": {name: _counts_state(counts) for name, counts in evidence.views.items()},
        "documents": evidence.documents and list(evidence.documents),
        "noted": list(evidence.noted),
        "slicing": slicing and [slicing[0], list(slicing[1])],
        "groups": groups and _groups_state(groups),
    }


def evidence_in(state: Any) -> Evidence:
    if not isinstance(state, Mapping) or not {"version", "counts"} <= state.keys():
        raise InputError(
            f"{quoted(state)} is not the state of a result. Pass what to_state() returned, or what "
            "json.loads makes of it. A result of to_dict() has too little to come back from."
        )
    if state["version"] != VERSION:
        raise InputError(
            f"This state has the version {quoted(state['version'])}, and this release of spanscore "
            f"reads version {VERSION}. Upgrade spanscore."
        )
    try:
        return _checked(_evidence(state))
    except (KeyError, TypeError, ValueError, AttributeError, zlib.error) as error:
        raise InputError(f"This state is not whole ({error!r}). Store it again.") from None


def _evidence(state: Mapping[str, Any]) -> Evidence:
    slicing, documents = state["slicing"], state["documents"]
    simple = {name: state[name] for name in _PLAIN}
    simple |= {name: tuple(map(tuple, state[name])) for name in _PAIRS}
    return Evidence(
        _options(state["options"]),
        _counts(state["counts"]),
        _unpacked(state["digests"], "<u8"),
        _decoding(state["references"]),
        _decoding(state["predictions"]),
        **simple,
        secondary=tuple(
            SecondaryScore(name, average, _counts(counts), _options(options))
            for name, average, counts, options in state["secondary"]
        ),
        views={name: _counts(counts) for name, counts in state["views"].items()},
        documents=documents and tuple(documents),
        noted=tuple(state["noted"]),
        slicing=slicing and (slicing[0], tuple(slicing[1])),
        groups=state["groups"] and _groups(state["groups"]),
    )


def _checked(evidence: Evidence) -> Evidence:
    slices, groups = evidence.slicing and evidence.slicing[1], evidence.groups
    columns = [evidence.digests, evidence.documents, slices, groups and groups.keys]
    if any(column is not None and len(column) != evidence.size for column in columns):
        raise ValueError("its columns differ in length")
    return evidence


def _options_state(options: Options, types: set[str]) -> State:
    """A protocol's change of types is a function, so this keeps what it makes of these types."""
    levels = None
    if options.to_level:
        renames = dict(options.prediction_map)
        names = sorted(types | {new for name in types if (new := renames.get(name))})
        levels = {name: options.to_level(name) for name in names}
    return {
        "values": options.to_dict(),
        "stated": sorted(options.stated),
        "levels": levels,
        "is_flat": options.is_flat,
        "drops_absent_strings": options.drops_absent_strings,
    }


def _options(state: Mapping[str, Any]) -> Options:
    return replace(
        Options.parse(state["values"]),
        stated=frozenset(state["stated"]),
        to_level=None if state["levels"] is None else KnownLevels(state["levels"]),
        is_flat=state["is_flat"],
        drops_absent_strings=state["drops_absent_strings"],
    )


def _counts_state(counts: Counts) -> State:
    return {
        "size": counts.size,
        "types": list(counts.types),
        "row": _packed(counts.sentence, "<i4"),
        "cell": _packed(counts.cell, "<i4"),
        "amount": None if counts.amount is None else _packed(counts.amount, "<i8"),
    }


def _counts(state: Mapping[str, Any]) -> Counts:
    row, cell = _unpacked(state["row"], "<i4"), _unpacked(state["cell"], "<i4")
    amount = None if state["amount"] is None else _unpacked(state["amount"], "<i8")
    counts = Counts(state["size"], tuple(state["types"]), row, cell, amount)
    is_within = (row < counts.size).all() and (cell < len(counts.types) * OUTCOMES).all()
    if not is_within or not len(row) == len(cell) == len(counts.amounts):
        raise ValueError("its counts do not fit together")
    return counts


def _decoding_state(decoding: Decoding) -> State:
    return {
        "scheme": decoding.scheme,
        "types": sorted(decoding.types),
        "detected": None if decoding.detected is None else sorted(decoding.detected),
        "ill_formed": dict(decoding.ill_formed),
        "has_outside": decoding.has_outside,
    }


def _decoding(state: Mapping[str, Any]) -> Decoding:
    detected = None if state["detected"] is None else frozenset(state["detected"])
    types = frozenset(state["types"])
    return Decoding(state["scheme"], types, detected, state["ill_formed"], state["has_outside"])


def _groups_state(groups: Groups) -> State:
    return {
        "unit": groups.unit,
        "keys": _packed(groups.keys, "<u8"),
        "sentences": _packed(groups.sentences, "<i8"),
        "sample": _packed(groups.sample, "<u8"),
        "is_bucketed": groups.is_bucketed,
        "fingerprint": groups.fingerprint,
    }


def _groups(state: Mapping[str, Any]) -> Groups:
    keys, sample = _unpacked(state["keys"], "<u8"), _unpacked(state["sample"], "<u8")
    sentences = _unpacked(state["sentences"], "<i8")
    in_order = state.get("fingerprint")
    return Groups(state["unit"], keys, sentences, sample, state["is_bucketed"], in_order)


def _packed(values: Array, kind: str) -> str:
    """As text, because many readers of JSON round integers of 64 bits."""
    return b64encode(zlib.compress(values.astype(kind).tobytes())).decode()


def _unpacked(text: str, kind: str) -> Array:
    return np.frombuffer(zlib.decompress(b64decode(text)), kind)
