"""The named formats. A file has the first whose marks it shows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from spanscore.formats.dialects import DIALECTS
from spanscore.formats.infer import layout_marks, marks, mention_tables
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import Format

_SPANS = ("token_column", "tag_column", "offsets", "span_fields", "cover_gaps")
_FIELDS = (*_SPANS, "select")
_TOKEN_LISTS = ("token_column", "tag_column", "cover_gaps")
_STANDOFF = ("offsets", "cover_gaps")
_TYPED_STANDOFF = (*_STANDOFF, "tag_column")
_TYPED = ("offsets", "tag_column")
_ROWS = (*_SPANS, "sentence_column")
_TAGS = ("tag_column",)
_COLUMNS = ("token_column", "tag_column", "sentence_column", "header")

_DIALECTS = dict.fromkeys(dialect.name for dialect in DIALECTS)


def _records(
    name: str,
    has_marks: Callable[[InputFile], bool],
    planner: str,
    takes: tuple[str, ...] = _FIELDS,
    other_names: tuple[str, ...] = (),
) -> Format:
    """All formats of records have one reader, and differ in how they are planned."""
    return Format(
        name, has_marks, "records.sentences:read", takes, True, other_names, planner=planner
    )


def _whole_texts(
    name: str,
    has_marks: Callable[[InputFile], bool],
    documents: str,
    takes: tuple[str, ...],
    **details: Any,
) -> Format:
    """These have one reader too, which cuts their documents at the line ends."""
    reader, documents = "standoff.documents:read_whole_texts", f"standoff.{documents}"
    return Format(name, has_marks, reader, takes, documents=documents, **details)


def _columns(name: str, has_marks: Callable[[InputFile], bool], *other_names: str) -> Format:
    planner = "infer.columns:plan_columns"
    return Format(
        name, has_marks, "columns.plain:read", _COLUMNS, True, other_names, planner=planner
    )


def _mention_rows(has_marks: Callable[[InputFile], bool]) -> Format:
    reader, planner = "standoff.mention_rows:read", "standoff.mention_rows:with_annotators"
    return Format(
        "mention-rows",
        has_marks,
        reader,
        _ROWS,
        holds_both_sides=True,
        planner=planner,
        names_records=True,
    )


FORMATS = (
    # Folders and binary files, before any mark that looks at text.
    _records(
        "datasets",
        marks.is_arrow,
        "records.saved_datasets:plan",
        _FIELDS,
        ("arrow", "save_to_disk"),
    ),
    _whole_texts("brat", marks.is_brat, "brat:documents", _STANDOFF),
    _mention_rows(mention_tables.has_parquet_mention_rows),
    _records("parquet", marks.is_parquet, "records.parquet:plan"),
    _records("docbin", marks.is_docbin, "records.spacy_docs:plan", _SPANS, ("spacy-docbin",)),
    # JSON, with the general reader last. Label Studio may also be CSV, and BioC XML.
    _records("label-studio", marks.is_label_studio, "records.label_studio:plan", _SPANS),
    Format(
        "bioc",
        marks.is_bioc,
        "standoff.bioc:read",
        _TYPED_STANDOFF,
        False,
        ("bioc-xml", "bioc-json"),
    ),
    _whole_texts(
        "uima",
        layout_marks.is_uima,
        "uima:documents",
        _TYPED,
        other_names=("xmi",),
        offsets="utf-16",
    ),
    Format(
        "pubannotation",
        marks.is_pubannotation,
        "standoff.pubannotation:read",
        _TYPED_STANDOFF,
        planner="standoff.pubannotation:plan",
    ),
    _records("spacy", marks.is_spacy_json, "records.spacy_docs:plan", _SPANS, ("spacy-json",)),
    *(
        _records(name, partial(marks.is_dialect, name), "infer.records:plan_json")
        for name in _DIALECTS
    ),
    _records("cluener", marks.is_cluener, "records.adapters:plan_cluener"),
    _records("w2ner", marks.is_w2ner, "records.adapters:plan_w2ner", _TOKEN_LISTS),
    _mention_rows(mention_tables.has_mention_rows),
    _records("json", marks.is_json, "infer.records:plan_json", _FIELDS, ("jsonl",)),
    # Other XML, and marks in the text.
    _whole_texts("gate", layout_marks.is_gate, "xml_documents:gate", _TAGS, holds_both_sides=True),
    _whole_texts(
        "text-and-tags",
        layout_marks.is_text_and_tags,
        "xml_documents:text_and_tags",
        _TYPED_STANDOFF,
        other_names=("i2b2", "medtator"),
    ),
    _whole_texts("enamex", layout_marks.is_enamex, "inline:enamex", ()),
    # Lines of text, with the general reader last.
    Format("pubtator", marks.is_pubtator, "standoff.pubtator:read", _STANDOFF),
    Format(
        "webanno", marks.is_webanno, "columns.webanno:read_webanno", _TAGS, False, ("webanno-tsv",)
    ),
    Format(
        "hipe", marks.is_hipe, "columns.hipe:read_hipe", _TAGS, True, planner="columns.hipe:plan"
    ),
    Format("conllu", marks.is_conllu, "columns.conllu:read_conllu", ("token_column", *_TAGS), True),
    _records("span-csv", marks.is_span_csv, "records.sheet_records:plan"),
    Format("atis", layout_marks.is_atis, "columns.tagged_lines:read_atis"),
    Format("paddle", layout_marks.is_paddle, "columns.tagged_lines:read_paddle"),
    Format("word-tag", layout_marks.has_glued_tags, "columns.tagged_lines:read_glued", _TAGS),
    Format(
        "brackets",
        layout_marks.has_brackets,
        "columns.nesting:read_brackets",
        ("token_column", *_TAGS),
        True,
        ("conll-2012", "ontonotes"),
    ),
    Format("ragged", layout_marks.has_ragged_tags, "columns.nesting:read_ragged"),
    Format("rasa-text", layout_marks.is_rasa, "standoff.inline:read_rasa"),
    _columns("csv", marks.is_csv),
    _columns("columns", marks.is_columns, "conll", "tsv"),
)
# No format is the fallback. What has no marks is refused, unless it is a language model's answers.
UNKNOWN = Format(
    "unknown", lambda file: True, "", holds_both_sides=True, planner="infer.unknown:refuse"
)
IN_MEMORY = _records("records", lambda file: False, "")
# JSON with a record per sentence, to which a language model's answer may have been added.
PLAIN_RECORDS = ("json", "doccano", "spacy", "presidio", "cluener", "w2ner", "flair")
