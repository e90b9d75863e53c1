"""The marks of each format. They stand apart from the readers, so that only one of those loads."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from spanscore.annotation.schemes import is_marked_tag, is_placeholder
from spanscore.errors import InputError
from spanscore.formats.columns.layout import Row, is_clearly_tag, split_line, unquoted
from spanscore.formats.columns.sheets import csv_rows
from spanscore.formats.dialects import DIALECTS
from spanscore.formats.field_names import (
    TEXTS,
    TOKENS,
    is_header_name,
    sheet_header,
    simplified,
)
from spanscore.formats.infer import column_layout
from spanscore.formats.infer.unknown import other_kind
from spanscore.formats.input_file import InputFile

# What a reader needs too.
ARROW_STATE, ARROW_SPLITS = "state.json", "dataset_dict.json"
CONLLU_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
CONLLU_DECLARED = re.compile(r"#\s*global\.columns\s*=(.*)")
CONLLU_ID = re.compile(r"[0-9]{1,9}(?:([-.])([0-9]{1,9}))?")
HIPE_TOKEN, HIPE_COARSE = "token", "necoarselit"
PARQUET_MAGIC = b"PAR1"
PUBTATOR_TEXT = re.compile(r"([^\s|]+)\|([ta])\|(.*)", re.DOTALL)
WEBANNO_FORMAT = "#FORMAT=WebAnno TSV 3"

# Patterns are compiled on first use, since most files fail a cheaper test before them.
_CELL_OF_REGIONS = r'"\[\{""[^\n]*""labels""\s*:\s*\['
_TRIPLE, _OBJECT = r"""[\[(]\d+, ?\d+, ?["']""", r"""\{[^{}\n]*start\w*["']+: ?\d"""
_CELL_OF_SPANS = rf"\s*\[({_TRIPLE}|{_OBJECT})"
_CELL_OF_TAGS = r"""\s*(\[['"]+(O['"]|[BS]-)|(O|[BS]-\w+) (O|[BIES]-\w+)\b)"""
_CELL = re.compile(r"""[^\s,;|"'\[\]]+""")
_BARE_TYPE = re.compile(r"[^\s,;]*[\s,;]+([^\s,;]+[\s,;]+(?=[A-Z]))?[^\W\d][\w/-]*\s*")
_LINES_TO_HIPE_HEADER = 30
_LINES_TO_FIRST_SPAN = 5000


def json_fields(file: InputFile) -> dict[str, Any]:
    """Each key of the first records, with its first value that is not empty."""
    return file.json.fields if file.is_json else {}


def first_item(value: Any) -> dict[str, Any]:
    """The object that a list starts with, if it does."""
    return value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}


def _first_items(file: InputFile) -> list[dict[str, Any]]:
    return list(map(first_item, json_fields(file).values()))


def is_arrow(file: InputFile) -> bool:
    return file.suffix == ".arrow" or is_saved_dataset(file.path)


def is_saved_dataset(path: Path) -> bool:
    has_shards = (path / ARROW_STATE).is_file() and (path / "dataset_info.json").is_file()
    return has_shards or (path / ARROW_SPLITS).is_file()


def is_brat(file: InputFile) -> bool:
    if file.is_folder:
        return any(is_brat_name(name) for _, _, names in os.walk(file.path) for name in names)
    return file.suffix == ".ann"


def is_brat_name(name: str) -> bool:
    return name.endswith((".ann", ".ann.gz")) and not name.rpartition("/")[2].startswith("._")


def is_parquet(file: InputFile) -> bool:
    return file.magic.startswith(PARQUET_MAGIC + b"\x15") or file.suffix == ".parquet"


def is_docbin(file: InputFile) -> bool:
    return file.magic.startswith(b"x\x9c") or (file.suffix == ".spacy" and bool(file.magic))


def is_label_studio(file: InputFile) -> bool:
    if not file.is_json:
        header = set(file.header)
        has_regions = len(header) > 1 and bool(re.search(_CELL_OF_REGIONS, file.start))
        return has_regions or {"annotation_id", "annotator", "id"} <= header
    keys, items = json_fields(file).keys(), _first_items(file)
    if "data" in keys and keys & {"annotations", "predictions", "completions"}:
        if keys & {"drafts", "total_annotations", "inner_id"} or any("result" in i for i in items):
            return True
    has_regions = any(
        item.keys() >= {"start", "end"} and isinstance(item.get("labels"), list) for item in items
    )
    return (has_regions or keys >= {"annotation_id", "annotator"}) and "tokens" not in keys


def is_bioc(file: InputFile) -> bool:
    fields = json_fields(file)
    documents = [fields, *(first_item(fields.get(key)) for key in ("documents", "PubTator3"))]
    return file.xml_root == "collection" or any(
        "passages" in document and "infons" in document | first_item(document["passages"])
        for document in documents
    )


def is_pubannotation(file: InputFile) -> bool:
    keys = json_fields(file).keys()
    has_tracks = "denotations" in first_item(json_fields(file).get("tracks"))
    return "denotations" in keys or keys >= {"sourcedb", "sourceid"} or has_tracks


def is_spacy_json(file: InputFile) -> bool:
    fields = json_fields(file)
    has_offsets = first_item(fields.get("tokens")).keys() >= {"id", "start", "end"}
    return has_offsets and ("ents" in fields or isinstance(fields.get("spans"), dict))


def is_dialect(name: str, file: InputFile) -> bool:
    fields = json_fields(file)
    return bool(fields) and any(row.name == name and row.fits(fields) for row in DIALECTS)


def is_cluener(file: InputFile) -> bool:
    def holds_places(value: Any) -> bool:
        for _ in ("type", "name"):
            value = next(iter(value.values()), None) if isinstance(value, dict) else None
        place = value[0] if isinstance(value, list) and value else None
        return isinstance(place, list) and list(map(type, place)) == [int, int]

    return any(map(holds_places, json_fields(file).values()))


def is_w2ner(file: InputFile) -> bool:
    return any(
        isinstance(item.get("index"), list) and "type" in item and "start" not in item
        for item in _first_items(file)
    )


def is_json(file: InputFile) -> bool:
    return file.is_json


def is_pubtator(file: InputFile) -> bool:
    return bool(file.first_lines and PUBTATOR_TEXT.match(file.first_lines[0]))


def is_webanno(file: InputFile) -> bool:
    return file.start.lstrip().startswith(WEBANNO_FORMAT)


def is_hipe(file: InputFile) -> bool:
    return any(map(hipe_header, file.first_lines[:_LINES_TO_HIPE_HEADER]))


def hipe_header(line: str) -> tuple[str, tuple[str, ...]] | None:
    """The separator and the names, which a spreadsheet may have saved in its own way."""
    for delimiter in "\t,;" if "coarse" in line.lower() else ():
        cells = tuple(unquoted(cell.strip()) for cell in split_line(line, delimiter))
        if {HIPE_TOKEN, HIPE_COARSE} <= set(map(simplified, cells)):
            return delimiter, cells
    return None


def is_conllu(file: InputFile) -> bool:
    if file.first_lines and CONLLU_DECLARED.match(file.first_lines[0]):
        return True
    rows = [conllu_cells(line) for line in file.first_lines if not line.startswith("#")]
    return bool(rows) and all(
        len(row) >= len(CONLLU_COLUMNS)
        and CONLLU_ID.fullmatch(row[0])
        and re.fullmatch(r"_|[0-9]+", row[6])
        for row in rows[:-1] or rows
    )


def conllu_cells(line: str) -> Row:
    return line.rstrip().split("\t") if "\t" in line else line.split()


def is_span_csv(file: InputFile) -> bool:
    """Spans beside a column of tags are left to the reader of columns."""
    header = list(map(simplified, file.header))
    if len(header) < 2 or not any(map(is_header_name, file.header)):
        return False
    lines = file.start.split("\n")
    if not set(TEXTS).isdisjoint(header):  # the first texts may be long, or bare
        lines = list(islice(file.lines(), _LINES_TO_FIRST_SPAN))
    if not re.search(_CELL_OF_SPANS.removeprefix(r"\s*"), "\n".join(lines)):
        return False
    above, delimiter = sheet_header(lines)
    rows = csv_rows(lines[above:], "", delimiter, may_be_cut=True, is_spaced=True)
    cells = []
    with suppress(InputError):  # the reader refuses it, with the right line
        for _, row in rows:
            pairs = zip(header, row, strict=False)
            cells += [cell for name, cell in pairs if name not in (*TEXTS, *TOKENS)]
    has_tags = any(re.match(_CELL_OF_TAGS, cell) for cell in cells)
    return not has_tags and any(re.match(_CELL_OF_SPANS, cell) for cell in cells)


def is_csv(file: InputFile) -> bool:
    return is_columns(file) and column_layout.is_csv(file.first_lines)


def is_columns(file: InputFile) -> bool:
    """Names of columns, or tags or their ids in most lines, or else a type at the end of each."""
    if file.is_folder or file.xml_root:
        return False
    lines = [line[-200:] for line in file.first_lines if not line.startswith("#")]
    rows = [_CELL.findall(line) for line in lines]
    is_tagged = 2 * sum(any(map(is_clearly_tag, row[-3:])) for row in rows) > len(rows)
    if (not is_tagged or file.start.startswith("```")) and other_kind(file):
        return False
    if is_tagged or not lines or (len(file.header) > 1 and any(map(is_header_name, file.header))):
        return True
    tagged = sum(any(map(_is_tag, row)) for row in rows)
    return 4 * tagged >= len(rows) or all(map(_BARE_TYPE.fullmatch, lines))


def _is_tag(cell: str) -> bool:
    is_id = cell.removeprefix("-").isdecimal() and len(cell) < 4
    return is_id or is_placeholder(cell) or (is_marked_tag(cell) and cell != "I")
