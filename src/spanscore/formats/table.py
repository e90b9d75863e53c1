"""The named formats. A file has the first whose marks it shows."""

from __future__ import annotations

from spanscore.formats.columns import conllu, hipe, plain, webanno
from spanscore.formats.marks import Format
from spanscore.formats.records import (
    cluener,
    json_files,
    label_studio,
    parquet,
    presidio,
    saved_datasets,
    sheet_records,
    spacy_docs,
    w2ner,
)
from spanscore.formats.standoff import bioc, brat, pubannotation, pubtator

_FIELDS = ("token_column", "tag_column", "offsets", "span_fields")
_TOKEN_LISTS = ("token_column", "tag_column", "cover_gaps")
_STANDOFF = ("offsets", "cover_gaps")
_TAGS = ("tag_column",)
_COLUMNS = ("token_column", "tag_column", "sentence_column", "header")

FORMATS = (
    # Folders and binary files, before any mark that looks at text.
    Format(
        "datasets",
        saved_datasets.has_marks,
        saved_datasets.read,
        _FIELDS,
        True,
        ("arrow", "save_to_disk"),
    ),
    Format("brat", brat.has_marks, brat.read_brat, _STANDOFF),
    Format("parquet", parquet.has_marks, parquet.read_parquet, _FIELDS, True),
    Format(
        "docbin",
        spacy_docs.has_binary_marks,
        spacy_docs.read_binary,
        _FIELDS,
        True,
        ("spacy-docbin",),
    ),
    # JSON, with the general reader last. Label Studio may also be CSV, and BioC XML.
    Format("label-studio", label_studio.has_marks, label_studio.read, _FIELDS, True),
    Format(
        "bioc",
        bioc.has_marks,
        bioc.read,
        (*_STANDOFF, "tag_column"),
        False,
        ("bioc-xml", "bioc-json"),
    ),
    Format(
        "pubannotation", pubannotation.has_marks, pubannotation.read, (*_STANDOFF, "tag_column")
    ),
    Format(
        "spacy", spacy_docs.has_json_marks, spacy_docs.read_json, _FIELDS, True, ("spacy-json",)
    ),
    Format("presidio", presidio.has_marks, json_files.read_json, _FIELDS, True),
    Format("cluener", cluener.has_marks, cluener.read, _FIELDS, True),
    Format("w2ner", w2ner.has_marks, w2ner.read, _TOKEN_LISTS, True),
    Format("json", json_files.has_marks, json_files.read_json, _FIELDS, True, ("jsonl",)),
    # Lines of text, with the general reader last.
    Format("pubtator", pubtator.has_marks, pubtator.read, _STANDOFF),
    Format("webanno", webanno.has_marks, webanno.read_webanno, _TAGS, False, ("webanno-tsv",)),
    Format("hipe", hipe.has_marks, hipe.read_hipe, _TAGS, True),
    Format("conllu", conllu.has_marks, conllu.read_conllu, ("token_column", *_TAGS), True),
    Format("span-csv", sheet_records.has_marks, sheet_records.read, _FIELDS, True),
    Format("csv", plain.has_csv_marks, plain.read_plain, _COLUMNS, True),
    Format("columns", plain.has_marks, plain.read_plain, _COLUMNS, True, ("conll", "tsv")),
)
# JSON with a record per sentence, to which a language model's answer may have been added.
PLAIN_RECORDS = ("json", "spacy", "presidio", "cluener", "w2ner")
