"""The named formats. A file has the first whose marks it shows."""

from __future__ import annotations

from spanscore.formats.columns import conllu, hipe, plain, webanno
from spanscore.formats.marks import Format
from spanscore.formats.records import json_files, parquet
from spanscore.formats.standoff import brat

_FIELDS = ("token_column", "tag_column", "offsets", "span_fields")
_STANDOFF = ("offsets", "cover_gaps")
_TAGS = ("tag_column",)
_COLUMNS = ("token_column", "tag_column", "sentence_column", "header")

FORMATS = (
    # Folders and binary files, before any mark that looks at text.
    Format("brat", brat.has_marks, brat.read_brat, _STANDOFF),
    Format("parquet", parquet.has_marks, parquet.read_parquet, _FIELDS, True),
    # JSON, with the general reader last.
    Format("json", json_files.has_marks, json_files.read_json, _FIELDS, True, ("jsonl",)),
    # Lines of text, with the general reader last.
    Format("webanno", webanno.has_marks, webanno.read_webanno, _TAGS, False, ("webanno-tsv",)),
    Format("hipe", hipe.has_marks, hipe.read_hipe, _TAGS, True),
    Format("conllu", conllu.has_marks, conllu.read_conllu, ("token_column", *_TAGS), True),
    Format("csv", plain.has_csv_marks, plain.read_plain, _COLUMNS, True),
    Format("columns", plain.has_marks, plain.read_plain, _COLUMNS, True, ("conll", "tsv")),
)
