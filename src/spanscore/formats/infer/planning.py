"""From a path and what the user said to a `ReadPlan`: first its format, and then the rest."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from spanscore.errors import InputError, choose, setting
from spanscore.formats.field_names import simplified
from spanscore.formats.folders import files_in, is_glob, is_shard
from spanscore.formats.infer.marks import is_parquet
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import Format, ReadPlan, function_named
from spanscore.formats.reading import ReadOptions
from spanscore.formats.table import FORMATS, UNKNOWN

_BY_NAME = {simplified(name): row for row in FORMATS for name in (row.name, *row.other_names)}
_FOLDERS = ("datasets", "brat")
_BINARY = ("datasets", "parquet", "docbin")
_FILES_TO_MARKS = 20
FORMAT_OPTIONS = tuple(dict.fromkeys(name for row in FORMATS for name in row.takes))


def format_named(name: str) -> Format:
    if simplified(name) not in _BY_NAME:
        choose("format", name, list(dict.fromkeys(row.name for row in FORMATS)), "input_format")
    return _BY_NAME[simplified(name)]


def format_by_marks(file: InputFile, options: ReadOptions) -> Format:
    rows = [_BY_NAME[name] for name in _FOLDERS] if file.is_folder else FORMATS
    found = next((row for row in rows if row.has_marks(file)), UNKNOWN)
    if options.select and found.name == "mention-rows" and is_parquet(file):
        return _BY_NAME["parquet"]
    if options.select and found.name not in _BINARY and file.is_json:
        return _BY_NAME["json"]  # the expression stands in for any tool's shape
    names_columns = options.tag_column or options.header or options.labels
    if found is UNKNOWN and names_columns and not (file.is_folder or file.xml_root):
        return _BY_NAME["columns"]
    return found


def recognise(path: Path, options: ReadOptions, side: str = "references") -> ReadPlan:
    """The plan as far as the marks decide it."""
    file = InputFile(path, options.encoding)
    named = format_named(options.input_format) if options.input_format is not None else None
    if not is_glob(path):
        found = named or format_by_marks(file, options)
        if not file.is_folder or found.name in _FOLDERS:
            return ReadPlan(file, found, options, side)
    return recognise_parts(path, files_in(path), options, side)


def recognise_parts(
    path: Path, parts: tuple[Path, ...], options: ReadOptions, side: str = "references"
) -> ReadPlan:
    """A JSON file without a mention may lack its tool's marks, so the next ones are asked too."""
    # Spark and Dask write a file for an empty partition too.
    parts = tuple(part for part in parts if not is_shard(part) or part.stat().st_size) or parts
    formats = (recognise(part, options, side).format for part in parts[:_FILES_TO_MARKS])
    found = next((row for row in formats if row.name != "json"), _BY_NAME["json"])
    if is_parquet(InputFile(parts[0])):
        from spanscore.formats.records.parquet import row_count

        parts = tuple(filter(row_count, parts)) or parts
    return ReadPlan(InputFile(path, options.encoding), found, options, side, parts=parts)


def without_unused(plan: ReadPlan, keep: tuple[str, ...] = ()) -> ReadPlan:
    """The plan without the options that its format does not take, but for those to `keep`."""
    unused = set(FORMAT_OPTIONS).difference(plan.format.takes, keep)
    return plan if plan.format is UNKNOWN else replace(plan, options=plan.options.without(*unused))


def checked(plan: ReadPlan) -> ReadPlan:
    """The plan, unless it has an option that its format does not take."""
    for name in FORMAT_OPTIONS if plan.format is not UNKNOWN else ():
        if name not in plan.format.takes and getattr(plan.options, name):
            flag = plan.select_flag if name == "select" else setting(name)
            raise InputError(
                f"{flag} does not apply to {plan.source} ({plan.format.name}). Leave it out."
            )
    return plan


def complete(plan: ReadPlan) -> ReadPlan:
    """The plan with all that is inferred from a sample. Its doubts are raised here."""
    if plan.is_complete or plan.parts:
        return plan
    if plan.paired and not plan.format.holds_both_sides:
        raise plan.lacks_predictions()
    if plan.format.planner:
        plan = function_named(plan.format.planner)(plan)
    return replace(plan, is_complete=True)
