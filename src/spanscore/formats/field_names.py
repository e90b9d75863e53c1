"""What people call their columns and fields, most specific first."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from spanscore.annotation.folding import find_named as find_named
from spanscore.annotation.folding import simplified as simplified


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


TOKENS = _names("tokens token tokenizedtext words word form char chars text")
TEXTS = _names("text sentence content data fulltext")
DOCUMENTS = _names("document documentid docid dockey doc origid")
# A batch API adds an `id` of its own, so the caller's `custom_id` comes first.
IDS = _names("customid id sentid sentenceid exampleid idx")
RARER_IDS = _names("docid documentid sampleid recordid guid uuid uid")  # ids only if unique
SPANS = _names("spans entities entitymentions ents mentions")
TAGS = _names(
    "nertags nertag ner tags tag labels label netag ne bio iob entity namedentities biotag biotags"
)
NOT_ENTITIES = _names("pos postag postags upos xpos chunk chunktag chunktags")
OUTPUTS = _names("output generated generatedtext generation completion response")
VERDICTS = _names("accept reject ignore")  # what Prodigy calls an answer


_REFERENCE = re.compile(r"\b(gold|true|truth|actual|target|refs?|references?)\b")
_REVIEWED = re.compile(r"\b(correct\w*|final|verified|manual|reviewed|revised|adjudicated|human)\b")
_PREDICTION = re.compile(r"\b(pred|preds|predict\w*|guess|hyp|hat|model|system|sys|outputs?)\b")
_ABOUT_ANOTHER = re.compile(
    r"\b(scores?|prob\w*|conf\w*|logits?|name|version|tokens?|words?|text)\b"
)
_NOT_MENTIONS = re.compile(
    r"relation|event|sent|chunk|link|comment|coref|cluster|offset|draft|^document$"
)
_ID_LIKE = re.compile(
    r"(ids?|key|idx|index|\b(no|nr|num|number|hash|name|file|filename|path|ur[il]|ref))\s*$"
)
_ROW_NUMBER = re.compile(r"(idx|index|\b(no|nr|num|number))\s*$|\b(row|line)\b")
_LINES_TO_HEADER = 50
_SENTENCE_ID = re.compile(r"sid|sent(ence)?(id|idx|index|no|nr|num|number)?")


def is_prediction_name(name: str) -> bool:
    return bool(_PREDICTION.search(as_words(name)) and not _ABOUT_ANOTHER.search(as_words(name)))


def is_reference_name(name: str) -> bool:
    """In `true_predictions`, a common name, it is the second word that counts."""
    is_other = _ABOUT_ANOTHER.search(as_words(name)) or is_prediction_name(name)
    return bool(_REFERENCE.search(as_words(name))) and not is_other


def is_reviewed_name(name: str) -> bool:
    """Such a column may be the references, or a second annotator's, so it is only doubted."""
    return bool(_REVIEWED.search(as_words(name))) and not is_prediction_name(name)


def is_annotation_name(name: str) -> bool:
    return simplified(name) in TAGS + SPANS or is_prediction_name(name) or is_reference_name(name)


@lru_cache(1024)
def may_hold_mentions(key: str) -> bool:
    return not _NOT_MENTIONS.search(str(key).lower())


def is_sentence_id_name(name: str) -> bool:
    return bool(_SENTENCE_ID.fullmatch(simplified(name)))


def is_id_like_name(name: str) -> bool:
    return bool(_ID_LIKE.search(as_words(name)))


def is_record_id_name(name: str) -> bool:
    """Not a row's number, which may have the values of an id by chance."""
    return is_id_like_name(name) and not _ROW_NUMBER.search(as_words(name))


def is_header_name(name: str) -> bool:
    is_listed = simplified(name) in TOKENS + DOCUMENTS + IDS + NOT_ENTITIES
    return is_listed or is_sentence_id_name(name) or is_annotation_name(name)


def header_cells(line: str) -> list[str]:
    return re.split(r'["\s]*[,;\t]["\s]*', line.strip().strip('"'))


def header_place(lines: Sequence[str]) -> int:
    """Of a sheet of records: the line with the most known names above the data, or the first."""
    known = {*TOKENS, *DOCUMENTS, *IDS, *SPANS, *TAGS, *OUTPUTS, *TEXTS[:3], "annotator"}
    counts: dict[int, int] = {}
    for place, line in enumerate(lines[:_LINES_TO_HEADER]):
        if counts and (line.count('"') % 2 or re.search(r"""\[[\[\]({"']""", line)):
            break
        if line.strip():
            cells = header_cells(line)
            counts[place] = len(cells) > 1 and len(known.intersection(map(simplified, cells)))
    return max(counts, key=counts.__getitem__, default=0)


def sheet_header(lines: Sequence[str]) -> tuple[int, str]:
    """The `header_place`, and the separator of that line."""
    place = header_place(lines)
    return place, max(",;\t", key=lines[place].count)


def as_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])|[\W_]+", " ", name[:200]).lower()
