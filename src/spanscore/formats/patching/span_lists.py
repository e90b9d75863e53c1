"""Corrects a printed list of spans. New ones take the form of those that the file has."""

from __future__ import annotations

import ast
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from spanscore.annotation.characters import Extent
from spanscore.annotation.folding import find_named
from spanscore.annotation.span_records import (
    EXACT,
    FRAGMENT_KEYS,
    RESPELT,
    Named,
    fragments_in,
    keys_of,
    parse_span,
)
from spanscore.annotation.spans import Span, span_over
from spanscore.errors import InputError, quoted, setting
from spanscore.formats.patching.corrections import Correction
from spanscore.formats.patching.edits import parts_at
from spanscore.formats.patching.positions import Ruler, fitting_ruler

_USUAL_SPAN = '{"start": 0, "end": 1, "label": "X"}'
# What no longer holds once a span has moved.
_OLD_PLACES = ("fragments", "token_start", "token_end")


@dataclass(frozen=True)
class SpanWriter:
    """`offsets` is what the file's spans count, and `sample` is one of them as it is written.

    With `numbers_tokens`, a span also names its first and its last token, as Prodigy's do.
    """

    offsets: str
    named: Named
    labels: Mapping[int, str]
    sample: str | None
    numbers_tokens: bool

    @property
    def counts_tokens(self) -> bool:
        return self.offsets in ("tokens", "inclusive")

    def corrected(self, written: str, correction: Correction, tokens: Sequence[Extent]) -> str:
        """The list with its changes. `tokens` are those that the sentence is to have."""
        parts, _ = parts_at(written, 0)
        items = [written[start:end] for start, end in parts]
        stated = [parse_span(_parsed(item), self.labels, self.named, shortest=0) for item in items]
        old_ruler, ruler = self._rulers(correction, [span.fragments for span in stated], tokens)
        changes = correction.changes()
        becomes = {old: new for old, new in changes if old}
        found: list[tuple[int, str]] = []
        for item, (offsets, labels, _) in zip(items, stated, strict=True):
            characters = old_ruler.characters(offsets) or ((0, 0),)
            spans = [span_over(characters, label) for label in labels]
            if becomes.keys().isdisjoint(spans) and ruler == old_ruler:
                found.append((spans[0].start, item))
                continue
            for old in spans:
                if new := becomes.get(old, old):
                    found.append((new.start, self._written(item, old, new, correction, ruler)))
        for new in (new for old, new in changes if new and not old):
            item = self._written(items[0] if items else self.sample, None, new, correction, ruler)
            later = (at for at, (start, _) in enumerate(found) if start > new.start)
            found.insert(next(later, len(found)), (new.start, item))
        return _relisted(written, parts, [item for _, item in found])

    def _rulers(
        self, correction: Correction, stated: list[Sequence[Extent]], tokens: Sequence[Extent]
    ) -> tuple[Ruler, Ruler]:
        """For the offsets that stand in the file, and for those to write."""
        text, is_inclusive = correction.text, self.offsets == "inclusive"
        if self.counts_tokens:
            replace(correction, tokens=tokens).on_tokens(correction.after)  # refuses a cut token
            old = Ruler.of_tokens(text, correction.tokens, is_inclusive)
            return old, Ruler.of_tokens(text, tokens, is_inclusive)
        ruler = fitting_ruler(text, self.offsets, stated, correction.before)
        return ruler, ruler

    def _written(
        self, model: str | None, old: Span | None, new: Span, correction: Correction, ruler: Ruler
    ) -> str:
        """`new` in the form of `model`, and with its other details if that is the `old` one."""
        model = model or _USUAL_SPAN
        value = _parsed(model)
        keys, offsets = keys_of(value, self.named), ruler.offsets(new.fragments)
        if isinstance(value, dict) and keys and fragments_in(value) and keys.start is None:
            keys = keys._replace(start="start", end="end")
        if keys is None or None in keys[:3]:
            raise InputError(
                f"{correction.place}: a span cannot be written in the form of {quoted(model)}. "
                "Convert the data to a .jsonl file first."
            )
        start, end = offsets[0][0], offsets[-1][1]
        filled: dict[Any, object] = {keys.start: start, keys.end: end - start * keys.is_length}
        filled[keys.label] = self._label(value[keys.label], new.label)
        has_moved = old is None or old.fragments != new.fragments
        if keys.copy and has_moved:
            was_copy = old and value[keys.copy] == correction.words_of(old)
            if was_copy or find_named([keys.copy], (*EXACT, *RESPELT)):
                filled[keys.copy] = correction.words_of(new)
        if not isinstance(value, dict):
            kept = list(value) if old else value[: max(filled) + 1]
            return _printed(type(value)(filled.get(at, x) for at, x in enumerate(kept)), model)
        if self.numbers_tokens and has_moved and "token_start" in value:
            inclusive = Ruler.of_tokens(correction.text, correction.tokens, True)
            tokens = inclusive.offsets(new.fragments)
            if inclusive.characters(tokens) == new.fragments:  # or else it cuts a token
                filled |= {"token_start": tokens[0][0], "token_end": tokens[-1][1]}
        places = {*_OLD_PLACES, *(FRAGMENT_KEYS if fragments_in(value) else ())}
        stale = [key for key in value if not old or (has_moved and key in places)]
        value = {key: item for key, item in value.items() if key in filled or key not in stale}
        gaps = {"fragments": list(map(list, offsets))} if offsets[1:] else {}
        return _printed(value | filled | gaps, model)

    def _label(self, model: object, label: str) -> object:
        if isinstance(model, list):
            return [label]
        if isinstance(model, str):
            return label
        for number, name in self.labels.items():
            if name == label:
                return number
        raise InputError(f"The review needs the type {label!r}. Add it to {setting('labels')}.")


def _parsed(item: str) -> Any:
    try:
        return json.loads(item, strict=False)
    except ValueError:
        return ast.literal_eval(item)  # the reader has taken it


def _printed(value: object, model: str) -> str:
    if '"' not in model and "'" in model:
        return repr(value)
    separators = (", ", ": ") if ", " in model or ",\n" in model else (",", ":")
    return json.dumps(value, ensure_ascii="\\u" in model, separators=separators)


def _relisted(written: str, parts: list[Extent], items: list[str]) -> str:
    """With the list's own spacing."""
    if not (parts and items):
        return f"[{', '.join(items)}]"
    head, tail = written[: parts[0][0]], written[parts[-1][1] :]
    usual = "," + (head[1:] or " " * (", " in items[0]))
    between = written[parts[0][1] : parts[1][0]] if parts[1:] else usual
    return head + between.join(items) + tail
