"""Turns any JSON into records by a JMESPath expression: the user's, or a dialect's."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import jmespath
from jmespath import functions
from jmespath.exceptions import JMESPathError

from spanscore.annotation.span_records import is_span, keys_among
from spanscore.errors import InputError, quoted
from spanscore.formats import field_names as names
from spanscore.formats.dialects import Dialect, has_path
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.json_values import is_annotation, records_within
from spanscore.formats.records.stream import Record, Stream, as_record

_NULL = {type(None)}
_KEYS_SHOWN, _DEPTH_SHOWN = 8, 6


class _Functions(functions.Functions):
    """JMESPath has no arithmetic, and an item cannot reach the object around it."""

    @functions.signature({"types": ["number"]}, {"types": ["number"]})  # type: ignore[untyped-decorator]
    def _func_add(self, left: float, right: float) -> float:
        return left + right

    @functions.signature({"types": ["array"]}, {"types": ["object"]})  # type: ignore[untyped-decorator]
    def _func_spread(self, items: list[Any], shared: dict[str, Any]) -> list[Any]:
        return [shared | item for item in items]

    @functions.signature({"types": ["array", "object"]})  # type: ignore[untyped-decorator]
    def _func_from_items(self, pairs: Any) -> dict[str, Any]:
        return dict(pairs)


_OPTIONS = jmespath.Options(custom_functions=_Functions())
# The interpreter passes on Python's own errors where a value has an unexpected type.
_FAILURES = (JMESPathError, TypeError, ValueError, OverflowError, RecursionError)


@cache
def _compiled(expression: str) -> Callable[..., Any]:
    search: Callable[..., Any] = jmespath.compile(expression).search
    return search


def _applied(expression: str, value: Any, where: str, misfit: str) -> Any:
    try:
        return _compiled(expression)(value, _OPTIONS)
    except _FAILURES as error:
        cause = quoted(" ".join(str(error).split()), 200)
        raise InputError(f"{where}: {misfit} ({cause}). It has {outline(value)}.") from None


def selected(values: Stream, plan: ReadPlan) -> Stream:
    """The records that the user's expression makes of each value."""
    expression, flag = plan.options.select or "", plan.select_flag
    try:
        _compiled(expression)
    except _FAILURES as error:
        raise InputError(f"{flag} is not a JMESPath expression: {error}") from None

    def results(value: Any, where: str) -> list[Any]:
        found = _applied(expression, value, where, f"{flag} does not fit")
        if isinstance(value, list) and not isinstance(found, list) and is_whole_file:
            return [one for item in value for one in results(item, where)]  # it is about an item
        if found is None or (isinstance(found, dict) and set(map(type, found.values())) == _NULL):
            raise InputError(
                f"{where}: {flag} finds nothing in {outline(value)}.{_start(value, flag)}"
            )
        return [found]

    numbered = list(values)
    is_whole_file = len(numbered) == 1
    found = [
        (number, result)
        for number, value in numbered
        for result in results(value, f"{plan.source}, {values.word} {number}")
    ]
    # An empty list is a sentence without mentions where the other lists are tags or spans.
    are_records = any(is_annotation(result) for _, result in found)
    if are_records or not any(isinstance(result, list) for _, result in found):
        if not is_whole_file:
            return replace(Stream.of(values.word, lambda: found), label_names=values.label_names)
        if len(found) > 1 or (records := records_within(found[0][1], plan.source)) is None:
            records = [result for _, result in found]
    else:
        records = [record for _, result in found for record in _listed(result)]
    if not records:
        raise InputError(f"{plan.source}: {flag} finds no record in {outline(numbered[0][1])}.")
    return replace(
        Stream.of("record", lambda: enumerate(records, 1)), label_names=values.label_names
    )


def _listed(result: Any) -> list[Any]:
    return result if isinstance(result, list) else [result]


def in_plain_shape(stream: Stream, dialect: Dialect, plan: ReadPlan) -> Stream:
    """The records of a dialect, as those that need no expression."""
    source, misfit = plan.source, f"this is not in the shape of {dialect.name}"

    def place(number: int) -> str:
        return f"{source}, {stream.word} {number}"

    def records() -> Iterator[tuple[int, Any]]:
        for number, value in stream:
            record = as_record(value, place(number))
            found = _applied(dialect.records, record, place(number), misfit)
            if found is None:
                raise InputError(f"{place(number)}: {misfit}. It has {outline(value)}.")
            yield from ((number, one) for one in _listed(found))

    plain = stream
    if dialect.records:
        plain = Stream.of("record", lambda: enumerate((record for _, record in records()), 1))
    if not dialect.spans:
        return plain
    first, *rest = dialect.marks[0].split("/")
    marked = [key for key, value in plain.fields.items() if has_path({key: value}, [first, *rest])]
    marked = [key for key in marked if key not in dialect.drops] or [first] * (first != "*")

    def spans(record: Record, key: str, number: int) -> Any:
        return _applied(dialect.spans, record.get(key), place(number), misfit)

    # Spark NLP writes tokens and tags in the same shape, and those give no span.
    kept = [key for key in marked if any(spans(as_record(r, source), key, 1) for r in plain.sample)]
    kept = kept or marked[-1:]
    # The only field of spans gets a usual name, unless the user calls it by its own.
    is_named = len(kept) != 1 or kept[0] in (plan.options.tag_column, plan.other_column)
    is_named = is_named or names.is_annotation_name(kept[0])

    def with_spans(number: int, value: Any) -> Record:
        record = as_record(value, place(number))
        others = {k: v for k, v in record.items() if k not in marked and k not in dialect.drops}
        return others | {
            key if is_named else "entities": spans(record, key, number) for key in kept
        }

    return plain.mapped(with_spans)


def outline(value: Any) -> str:
    """The shape of a value, such as `{docs: [{body: text, at: number}]}`."""
    return quoted(_outline(value, _DEPTH_SHOWN), 500)


def _outline(value: Any, depth: int) -> str:
    if isinstance(value, Mapping):
        keys = list(value)[: _KEYS_SHOWN if depth > 0 else 0]
        shown = [f"{_key(str(key)[:40])}: {_outline(value[key], depth - 1)}" for key in keys]
        text = "{" + ", ".join([*shown, *["..."] * (len(keys) < len(value))]) + "}"
        return text if len(text) < 400 or depth < 2 else _outline(value, depth - 1)
    if isinstance(value, list):
        return f"[{_outline(max(value[:20], key=_size), depth)}]" if value else "[]"
    kinds = {str: "text", int: "number", float: "number", bool: "true or false"}
    return kinds.get(type(value), "null" if value is None else quoted(value, 20))


def _size(value: Any) -> int:
    return len(repr(value)[:10_000])


def way_forward(plan: ReadPlan) -> str:
    """For records in which no field fits: their shape, and an expression to start from."""
    assert plan.records
    is_plain_json = plan.format.name == "json"
    sample = plan.file.json.values().sample if is_plain_json else plan.records.sample
    value = max(sample[:20], key=_size)
    if plan.options.select:
        return f" {plan.select_flag} gave {outline(plan.records.fields)}."
    return f" Its shape is {outline(value)}.{_start(value, plan.select_flag)}"


def _start(value: Any, flag: str) -> str:
    expression = _expression(value) or "{text: TEXT, spans: SPANS[].{start: S, end: E, label: L}}"
    return f" To say where things are, start from {flag} '{expression}'."


def _expression(value: Any) -> str | None:
    """The first list of what may be spans, in the innermost object around it that has a text."""
    for steps, holders, span in _lists_of_spans(value, [], []):
        texts = [(depth, key) for depth, holder in holders if (key := _text_key(holder))]
        depth, text = texts[-1] if texts else (holders[-1][0], None) if holders else (0, None)
        outer, inner = ("".join(part).lstrip(".") for part in (steps[:depth], steps[depth:]))
        fields = [f"text: {_key(text)}"] if text else []
        fields.append(f"spans: {inner or '@'}{_span_keys(span)}")
        return f"{outer}.{{{', '.join(fields)}}}".lstrip(".")
    return None


Holders = list[tuple[int, Mapping[str, Any]]]


def _lists_of_spans(
    value: Any, steps: list[str], holders: Holders
) -> Iterator[tuple[list[str], Holders, Any]]:
    if isinstance(value, Mapping):
        for key, held in value.items():
            inner = [*holders, (len(steps), value)]
            yield from _lists_of_spans(held, [*steps, f".{_key(str(key))}"], inner)
    elif isinstance(value, list) and value:
        item = max(value[:20], key=_size)
        kinds = list(map(type, item.values())) if isinstance(item, Mapping) else []
        if is_span(item) or (kinds.count(int) >= 2 and str in kinds and list not in kinds):
            yield steps, holders, item
        yield from _lists_of_spans(item, [*steps, "[]"], holders)


def _text_key(holder: Mapping[str, Any]) -> str | None:
    texts = [key for key, value in holder.items() if isinstance(value, str)]
    spaced = sorted((key for key in texts if " " in holder[key]), key=lambda k: -len(holder[k]))
    return next(iter(names.find_named(texts, names.TEXTS) + spaced), None)


def _span_keys(span: Any) -> str:
    if is_span(span):
        return ""
    known = keys_among(tuple(span), None)
    numbers = [key for key, value in span.items() if type(value) is int]
    texts = [key for key, value in span.items() if type(value) is str]
    label = known.label or min(texts, key=lambda key: not span[key].isupper())
    start, end = known.start or numbers[-2], known.end or numbers[-1]
    return f"[].{{start: {_key(start)}, end: {_key(end)}, label: {_key(label)}}}"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else json.dumps(name)
