"""The named formats. A file has the first whose marks it shows."""

from __future__ import annotations

from spanscore.formats.infer import layout_marks, marks, mention_columns
from spanscore.formats.plan import Format

_FIELDS = ("token_column", "tag_column", "offsets", "span_fields", "cover_gaps")
_TOKEN_LISTS = ("token_column", "tag_column", "cover_gaps")
_STANDOFF = ("offsets", "cover_gaps")
_TYPED_STANDOFF = (*_STANDOFF, "tag_column")
_TYPED = ("offsets", "tag_column")
_ROWS = (*_FIELDS, "sentence_column")
_TAGS = ("tag_column",)
_COLUMNS = ("token_column", "tag_column", "sentence_column", "header")

FORMATS = (
    # Folders and binary files, before any mark that looks at text.
    Format(
        "datasets",
        marks.is_arrow,
        "records.saved_datasets:read",
        _FIELDS,
        True,
        ("arrow", "save_to_disk"),
    ),
    Format("brat", marks.is_brat, "standoff.brat:read_brat", _STANDOFF),
    Format("parquet", marks.is_parquet, "records.parquet:read_parquet", _FIELDS, True),
    Format(
        "docbin",
        marks.is_docbin,
        "records.spacy_docs:read_binary",
        _FIELDS,
        True,
        ("spacy-docbin",),
    ),
    # JSON, with the general reader last. Label Studio may also be CSV, and BioC XML.
    Format("label-studio", marks.is_label_studio, "records.label_studio:read", _FIELDS, True),
    Format(
        "bioc",
        marks.is_bioc,
        "standoff.bioc:read",
        _TYPED_STANDOFF,
        False,
        ("bioc-xml", "bioc-json"),
    ),
    Format("uima", layout_marks.is_uima, "standoff.uima:read", _TYPED, False, ("xmi",), "utf-16"),
    Format("pubannotation", marks.is_pubannotation, "standoff.pubannotation:read", _TYPED_STANDOFF),
    Format(
        "spacy", marks.is_spacy_json, "records.spacy_docs:read_json", _FIELDS, True, ("spacy-json",)
    ),
    Format("presidio", marks.is_presidio, "records.json_files:read_json", _FIELDS, True),
    Format("cluener", marks.is_cluener, "records.cluener:read", _FIELDS, True),
    Format("w2ner", marks.is_w2ner, "records.w2ner:read", _TOKEN_LISTS, True),
    Format("mention-rows", mention_columns.has_mention_rows, "standoff.mention_rows:read", _ROWS),
    Format("json", marks.is_json, "records.json_files:read_json", _FIELDS, True, ("jsonl",)),
    # Other XML, and marks in the text.
    Format("gate", layout_marks.is_gate, "standoff.xml_documents:read_gate", _TAGS, True),
    Format(
        "text-and-tags",
        layout_marks.is_text_and_tags,
        "standoff.xml_documents:read_text_and_tags",
        _TYPED_STANDOFF,
        False,
        ("i2b2", "medtator"),
    ),
    Format("enamex", layout_marks.is_enamex, "standoff.inline:read_enamex"),
    # Lines of text, with the general reader last.
    Format("pubtator", marks.is_pubtator, "standoff.pubtator:read", _STANDOFF),
    Format(
        "webanno", marks.is_webanno, "columns.webanno:read_webanno", _TAGS, False, ("webanno-tsv",)
    ),
    Format("hipe", marks.is_hipe, "columns.hipe:read_hipe", _TAGS, True),
    Format("conllu", marks.is_conllu, "columns.conllu:read_conllu", ("token_column", *_TAGS), True),
    Format("span-csv", marks.is_span_csv, "records.sheet_records:read", _FIELDS, True),
    Format("atis", layout_marks.is_atis, "columns.tagged_lines:read_atis"),
    Format("paddle", layout_marks.is_paddle, "columns.tagged_lines:read_paddle"),
    Format("word-tag", layout_marks.has_glued_tags, "columns.tagged_lines:read_glued"),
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
    Format("csv", marks.is_csv, "columns.plain:read_plain", _COLUMNS, True),
    Format(
        "columns", marks.is_columns, "columns.plain:read_plain", _COLUMNS, True, ("conll", "tsv")
    ),
)
# JSON with a record per sentence, to which a language model's answer may have been added.
PLAIN_RECORDS = ("json", "spacy", "presidio", "cluener", "w2ner")
