"""Writes sentences for review in doccano or Label Studio, and reads what those tools export."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanscore.annotation.characters import trim
from spanscore.annotation.review import DOCCANO, ID_KEY, INDEX_KEY, LABEL_STUDIO
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, counted, quoted, warn
from spanscore.formats.atomic import atomic_path, json_line, write_json
from spanscore.formats.input_file import InputFile
from spanscore.formats.records.json_values import (
    Object,
    objects_in,
    parse_json,
    read_objects,
    whole_in,
)
from spanscore.formats.records.sheet_records import sheet_records


@dataclass(frozen=True)
class Reviewed:
    """A sentence as its reviewer left it. `mentions` count characters of `text`.

    `sentence` and `id` are those that were exported for review. `place` is in the reviewed file.
    """

    sentence: int | None
    id: str | None
    text: str
    mentions: list[Span]
    place: str


def tool_of(path: Path) -> str:
    """The tool that a file of this name is written for."""
    tools = {".jsonl": DOCCANO, ".json": LABEL_STUDIO}
    if path.suffix not in tools:
        raise InputError(f"End {path} in .jsonl for doccano, or in .json for Label Studio.")
    return tools[path.suffix]


def write_review(path: Path, records: list[Object]) -> None:
    if tool_of(path) == LABEL_STUDIO:
        write_json(path, records)
        return
    with atomic_path(path) as partial:
        partial.write_bytes(b"".join(map(json_line, records)))


def read_review(path: Path) -> list[Reviewed]:
    """doccano's JSON Lines, or Label Studio's JSON, JSON-MIN or CSV.

    A task has the mentions of its newest annotation. One that has none is left out.
    """
    if (file := InputFile(path)).is_json:
        word, numbered = read_objects(file)
    else:
        word, numbered = "line", _sheet(path)
    rows = [(f"{path}, {word} {number}", row) for number, row in numbered]
    if any(isinstance(row.get("data"), dict) for _, row in rows):
        found = [_whole_task(place, row) for place, row in rows]
    elif any("annotation_id" in row for _, row in rows):
        found = list(_flat_tasks(rows))
    else:
        found = [_doccano_example(place, row) for place, row in rows]
    if skipped := found.count(None):
        warn(f"{path}: left out {counted(skipped, 'task')} that nobody annotated.")
    return [reviewed for reviewed in found if reviewed]


def _sheet(path: Path) -> Iterator[tuple[int, Object]]:
    for number, row in sheet_records(InputFile(path)):
        cells: Object = {name: cell for name, cell in row.items() if cell}
        if "label" in cells:
            cells["label"] = parse_json(cells["label"], str(path), number)
        yield number, cells


def _doccano_example(place: str, row: Object) -> Reviewed:
    if "entities" in row:  # a project with relations
        keys = ("start_offset", "end_offset", "label")
        given = [[entity.get(key) for key in keys] for entity in objects_in(row, "entities", place)]
    elif isinstance(row.get("label"), list):
        given = row["label"]
    else:
        raise InputError(
            f"{place} has no list under 'label'. Give the file as doccano or Label Studio "
            "exports it."
        )
    characters, units = {0: 0}, 0
    for count, character in enumerate(_text(place, row), 1):
        units += 2 if ord(character) > 0xFFFF else 1
        characters[units] = count
    return _reviewed(place, row, [_span(place, value, characters) for value in given])


def _whole_task(place: str, task: Object) -> Reviewed | None:
    given = [a for a in objects_in(task, "annotations", place) if not a.get("was_cancelled")]
    if not given:
        return None
    results = objects_in(max(reversed(given), key=_age), "result", place)
    values = [result["value"] for result in results if isinstance(result.get("value"), dict)]
    data = task["data"] if isinstance(task.get("data"), dict) else {}
    return _from_regions(place, data, values)


def _flat_tasks(rows: Iterable[tuple[str, Object]]) -> Iterator[Reviewed | None]:
    """A row is one annotation, and has no key for regions unless some were marked."""
    tasks: dict[str, list[tuple[str, Object]]] = {}
    for place, row in rows:
        tasks.setdefault(str(row.get("id", place)), []).append((place, row))
    for versions in tasks.values():
        place, row = max(versions, key=lambda version: _age(version[1]))
        regions = objects_in(row, "label", place)
        yield _from_regions(place, row, regions) if row.get("annotation_id") else None


def _age(annotation: Mapping[str, Any]) -> str:
    return str(annotation.get("updated_at") or "")


def _from_regions(place: str, about: Object, regions: Iterable[Object]) -> Reviewed:
    text = _text(place, about)
    characters = {position: position for position in range(len(text) + 1)}
    mentions = []
    for region in regions:
        for label in region.get("labels") or ():
            span = _span(place, [region.get("start"), region.get("end"), label], characters)
            covered = text[span.start : span.end]
            copy = str(region.get("text", covered)).replace("\\n", "\n")
            if copy.split() != covered.split():
                raise InputError(
                    f"{place}: the mention {quoted(copy)} has the offsets of {quoted(covered)}. "
                    "Mark it again, and do not edit the text."
                )
            mentions.append(span)
    return _reviewed(place, about, mentions)


def _text(place: str, about: Object) -> str:
    if not isinstance(text := about.get("text"), str):
        raise InputError(f"{place} has no 'text'. Export the tasks with their data.")
    return text


def _span(place: str, value: object, characters: dict[int, int]) -> Span:
    """`characters` gives the character at each of the tool's offsets."""
    match value:
        case [int(start), int(end), str(label)] if label and start < end:
            if start in characters and end in characters:
                return Span(characters[start], characters[end], label)
    raise InputError(
        f"{place}: {quoted(value)} is not the start, end and type of a mention in its text. "
        "Mark it again, and do not edit the text."
    )


def _reviewed(place: str, about: Object, spans: Iterable[Span]) -> Reviewed:
    text = about["text"]
    # A double click takes the space after a word too.
    trimmed = (Span(*trim(text, start, end), label) for start, end, label in spans)
    mentions = {span for span in trimmed if span.start < span.end}
    index = None if about.get(INDEX_KEY) is None else whole_in(about, INDEX_KEY, place)
    name = None if about.get(ID_KEY) is None else str(about[ID_KEY])
    return Reviewed(index, name, text, sorted(mentions), place)
