"""Decides which field of a file's records holds the model's answer, and not the references."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spanscore.errors import InputError, listing, setting, warn
from spanscore.formats import field_names as names
from spanscore.generated.replies import reply_in

# Names that only a model's answer has.
_PREDICTED = re.compile(
    r"(raw)?(pred(ict(ion|ed)?)?|generat(ed|ion))s?(text|output|answer|response|str)?"
    r"|(model|llm|gpt|assistant)(output|answer|response|completion|prediction|reply)s?|hypothesis"
)
# Names that a training set gives to its references, and a script to what the model wrote.
_EITHER = ("output", "completion", "response", "rawoutput", "rawresponse", "outputtext", "answer")
_ENVELOPES = ("choices", "candidates", "result", "body", "message", "outputs")
_CONVERSATIONS = ("messages", "conversations", "conversation")
_NO_ANSWER = re.compile(r"instruction|input|prompt|system|question|query|example|label|expected")
_ANNOTATED = re.compile(r"""@@.*##|</\w+>|^\W*[\[{]\s*[\[{("']""", re.DOTALL)

Record = Mapping[str, Any]


def candidates(record: Record) -> list[str]:
    """The fields of the likeliest kind of name. A failed request leaves its field null."""
    predicted = [key for key in record if _PREDICTED.fullmatch(names.simplified(key))]
    either = names.find_named(record, _EITHER)
    if (
        names.find_named(record, names.SPANS + names.TAGS)
        and record.get("answer") in names.VERDICTS
    ):
        either = [key for key in either if key != "answer"]
    texts = [key for key in predicted if record[key] is None or reply_in(record, key)]
    wrapped = [key for key in (*_ENVELOPES, *_CONVERSATIONS) if reply_in(record, key)]
    wrapped = [key for key in wrapped if not isinstance(record[key], str)]
    return texts or predicted or either or wrapped[:1]


def is_certain(key: str) -> bool:
    """Whether only a model's answer has this name."""
    return key in _ENVELOPES or bool(_PREDICTED.fullmatch(names.simplified(key)))


def answer_field(records: Sequence[Record], path: Path) -> str:
    """One field for the whole file, so that a record without an answer never lends its gold."""
    # Each key with its first value that is not null.
    merged: dict[str, Any] = {}
    for record in records:
        merged |= {key: value for key, value in record.items() if merged.get(key) is None}
    advice = f"Name the field of the model's answers with {setting('prediction_column')}."
    if not (found := candidates(merged)):
        raise InputError(
            f"{path}: none of its fields ({listing(merged)}) is known to hold generated text. "
            + advice
        )
    found = [key for key in found if merged[key] is not None] or found
    if not _PREDICTED.fullmatch(names.simplified(found[0])):
        found += [key for key in merged if key not in found and _is_rival(key, merged, records)]
    first = found[0]
    found = [first, *(k for k in found if any(r.get(k) != r.get(first) for r in records))]
    if first == "output" and "instruction" in merged:
        if len(found) == 2 and "input" in merged:
            warn(f"{path}: scored {found[1]!r}, and took 'output' for the references. {advice}")
            return found[1]
        if len(found) == 1 and not any(map(_is_gold_name, merged)):
            warn(f"{path}: in an instruction set, 'output' holds the references. {advice}")
    if len(found) > 1:
        raise InputError(
            f"{path}: each of {listing(found)} could hold the answers, and another the references. "
            + advice
        )
    named = [k for k in filter(names.is_prediction_name, merged) if type(merged[k]) is list]
    if (named := [key for key in named if key != first]) and not is_certain(first):
        warn(f"{path}: scored {first!r}, though {listing(named)} sounds like predictions. {advice}")
    return first


def _is_gold_name(key: str) -> bool:
    return names.is_reference_name(key) or bool(re.search("label|expected", key.lower()))


def _is_rival(key: str, merged: Record, records: Sequence[Record]) -> bool:
    """Whether a field of an unknown name, such as a model's, holds answers too."""
    if key in _ENVELOPES:
        return not isinstance(merged[key], str) and reply_in(merged, key) is not None
    if _NO_ANSWER.search(key.lower()) or _is_gold_name(key):
        return False
    if names.simplified(key) in (*names.TOKENS, "sentence", "reasoning", "thinking"):
        return False
    values = (record.get(key) for record in records)
    return any(isinstance(v, str) and _ANNOTATED.search(v[:2000]) for v in values)
