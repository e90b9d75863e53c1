"""The marks of each format. They stand apart from the readers, so that only one of those loads."""

from __future__ import annotations

import os
import re
from itertools import islice
from pathlib import Path

from spanscore.errors import InputError
from spanscore.formats.columns import layout_detection
from spanscore.formats.columns.layout import Row, split_line, unquoted
from spanscore.formats.field_names import is_header_name, simplified
from spanscore.formats.marks import Glance
from spanscore.formats.text import read_lines

# What a reader needs too.
ARROW_STATE, ARROW_SPLITS = "state.json", "dataset_dict.json"
CONLLU_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
CONLLU_DECLARED = re.compile(r"#\s*global\.columns\s*=(.*)")
CONLLU_ID = re.compile(r"[0-9]{1,9}(?:([-.])([0-9]{1,9}))?")
HIPE_TOKEN, HIPE_COARSE = "token", "necoarselit"
PARQUET_MAGIC = b"PAR1"
PUBTATOR_TEXT = re.compile(r"([^\s|]+)\|([ta])\|(.*)", re.DOTALL)
SHEET_TEXTS = ("text", "sentence", "content")
WEBANNO_FORMAT = "#FORMAT=WebAnno TSV 3"

# Patterns are compiled on first use, since most files fail a cheaper test before them.
_BIOC_XML = r"\s*(<[?!][^>]*>\s*)*<collection[\s>]"
_CLUENER_PLACES = r':\s*\{\s*"[^"\n]*"\s*:\s*\{\s*"[^"\n]*"\s*:\s*\[\s*\[\s*\d+\s*,\s*\d+\s*\]'
_CELL_OF_REGIONS = r'"\[\{""[^\n]*""labels""\s*:\s*\['
_TRIPLE, _OBJECT = r"""[\[(]\d+, ?\d+, ?["']""", r"""\{[^{}\n]*start\w*["']+: ?\d"""
_CELL_OF_SPANS = rf'[,;\t\n] ?"?\[({_TRIPLE}|{_OBJECT})'
_CELL_OF_TAGS = r"""\[['"]+(O['"]|[BS]-)|[,;\t\n] ?(O|[BS]-\w+) (O|[BIES]-\w+)\b"""
_LINES_TO_HIPE_HEADER = 30
_LINES_TO_FIRST_SPAN = 5000


def is_arrow(glance: Glance) -> bool:
    return glance.suffix == ".arrow" or is_saved_dataset(glance.path)


def is_saved_dataset(path: Path) -> bool:
    has_shards = (path / ARROW_STATE).is_file() and (path / "dataset_info.json").is_file()
    return has_shards or (path / ARROW_SPLITS).is_file()


def is_brat(glance: Glance) -> bool:
    if glance.path.is_dir():
        return any(is_brat_name(name) for _, _, names in os.walk(glance.path) for name in names)
    return glance.suffix == ".ann"


def is_brat_name(name: str) -> bool:
    return name.endswith((".ann", ".ann.gz")) and not name.rpartition("/")[2].startswith("._")


def is_parquet(glance: Glance) -> bool:
    return glance.magic.startswith(PARQUET_MAGIC + b"\x15") or glance.suffix == ".parquet"


def is_docbin(glance: Glance) -> bool:
    return glance.magic.startswith(b"x\x9c") or (glance.suffix == ".spacy" and bool(glance.magic))


def is_label_studio(glance: Glance) -> bool:
    keys = glance.json_keys
    if not glance.is_json:
        header = set(glance.header)
        has_regions = len(header) > 1 and re.search(_CELL_OF_REGIONS, glance.text)
        return bool(has_regions) or {"annotation_id", "annotator", "id"} <= header
    if "data" in keys and keys & {"annotations", "predictions", "completions"}:
        if keys & {"result", "drafts", "total_annotations", "inner_id"}:
            return True
    has_regions = keys >= {"start", "end"} and re.search(r'"labels"\s*:\s*\[', glance.text)
    return bool(has_regions or keys >= {"annotation_id", "annotator"}) and "tokens" not in keys


def is_bioc(glance: Glance) -> bool:
    return glance.json_keys >= {"passages", "infons"} or bool(re.match(_BIOC_XML, glance.text))


def is_pubannotation(glance: Glance) -> bool:
    return "denotations" in glance.json_keys or glance.json_keys >= {"sourcedb", "sourceid"}


def is_spacy_json(glance: Glance) -> bool:
    keys = glance.json_keys
    if not (keys >= {"id", "start", "end"} and re.search(r'"tokens"\s*:\s*\[\s*\{', glance.text)):
        return False
    return "ents" in keys or bool(re.search(r'"spans"\s*:\s*\{', glance.text))


def is_presidio(glance: Glance) -> bool:
    return glance.json_keys >= {"full_text", "spans"}


def is_cluener(glance: Glance) -> bool:
    return glance.is_json and bool(re.search(_CLUENER_PLACES, glance.text))


def is_w2ner(glance: Glance) -> bool:
    keys = glance.json_keys
    has_keys = "type" in keys and "start" not in keys
    return has_keys and bool(re.search(r'"index"\s*:\s*\[', glance.text))


def is_json(glance: Glance) -> bool:
    return glance.is_json


def is_pubtator(glance: Glance) -> bool:
    return bool(glance.lines and PUBTATOR_TEXT.match(glance.lines[0]))


def is_webanno(glance: Glance) -> bool:
    return glance.text.lstrip().startswith(WEBANNO_FORMAT)


def is_hipe(glance: Glance) -> bool:
    return any(map(hipe_header, glance.lines[:_LINES_TO_HIPE_HEADER]))


def hipe_header(line: str) -> tuple[str, tuple[str, ...]] | None:
    """The separator and the names, which a spreadsheet may have saved in its own way."""
    for delimiter in "\t,;" if "coarse" in line.lower() else ():
        cells = tuple(unquoted(cell.strip()) for cell in split_line(line, delimiter))
        if {HIPE_TOKEN, HIPE_COARSE} <= set(map(simplified, cells)):
            return delimiter, cells
    return None


def is_conllu(glance: Glance) -> bool:
    if glance.lines and CONLLU_DECLARED.match(glance.lines[0]):
        return True
    rows = [conllu_cells(line) for line in glance.lines if not line.startswith("#")]
    return bool(rows) and all(
        len(row) >= len(CONLLU_COLUMNS)
        and CONLLU_ID.fullmatch(row[0])
        and re.fullmatch(r"_|[0-9]+", row[6])
        for row in rows[:-1] or rows
    )


def conllu_cells(line: str) -> Row:
    return line.rstrip().split("\t") if "\t" in line else line.split()


def is_span_csv(glance: Glance) -> bool:
    """Spans beside a column of tags are left to the reader of columns."""
    header = glance.header
    if len(header) < 2 or not any(map(is_header_name, header)):
        return False
    start = glance.text
    if set(SHEET_TEXTS) & set(map(str.lower, header)):  # the first texts may be long, or bare
        start = "\n".join(islice(read_lines(glance.path, glance.encoding), _LINES_TO_FIRST_SPAN))
    return bool(re.search(_CELL_OF_SPANS, start)) and not re.search(_CELL_OF_TAGS, start)


def is_csv(glance: Glance) -> bool:
    return is_columns(glance) and layout_detection.is_csv(glance.lines)


def is_columns(glance: Glance) -> bool:
    start = glance.text[:500]
    if start.startswith(("```", "//")) and re.search(r'\n\s*[\[{]\s*["{]', start):
        raise InputError(
            f"{glance.path}, line 1 is a code fence or a comment before JSON. Remove it."
        )
    return not glance.path.is_dir()
