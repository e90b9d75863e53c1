"""What people call their columns and fields, most specific first."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


TOKENS = _names("tokens token tokenizedtext words word form char chars text")
SENTENCE_IDS = _names(
    "sentenceid sentid sentence sent sid sentenceidx sentenceno sentencenumber sentenceindex "
    "sentencenum sentidx"
)
DOCUMENTS = _names("document documentid docid dockey doc origid")
REFERENCES = _names(
    "references reference gold goldtags goldtag goldlabel goldlabels true truetags truetag "
    "truelabel truelabels ytrue ref truth"
)
PREDICTIONS = _names(
    "predictions prediction predicted pred preds ypred predtags predtag predlabel predlabels "
    "predictedtags predictedtag guess predictedlabel predictedlabels predictedspans predictedner "
    "system predictedentities predspans prednertags predictednertags"
)
SPANS = _names("spans entities entitymentions ents mentions")
TAGS = _names(
    "nertags nertag ner tags tag labels label netag ne bio iob entity namedentities biotag biotags"
)
NOT_ENTITIES = _names("pos postag postags upos xpos chunk chunktag chunktags")
OUTPUTS = _names("output generated generatedtext generation completion response")


def simplified(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def find_named(names: Iterable[str], known: Sequence[str]) -> list[str]:
    """Those of `names` that are known, in the order of `known`."""
    found = [name for name in names if simplified(name) in known]
    return sorted(found, key=lambda name: known.index(simplified(name)))
