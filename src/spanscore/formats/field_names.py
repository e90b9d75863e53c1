"""What people call their columns and fields, most specific first."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

TOKENS = ("tokens", "token", "tokenizedtext", "words", "word", "form", "char", "chars", "text")
SENTENCE_IDS = ("sentenceid", "sentid", "sentence", "sent", "sid", "sentenceidx", "sentenceno")
SENTENCE_IDS += ("sentencenumber", "sentenceindex", "sentencenum", "sentidx")
DOCUMENTS = ("document", "documentid", "docid", "dockey", "doc", "origid")
REFERENCES = ("references", "reference", "gold", "goldtags", "goldtag", "goldlabel", "goldlabels")
REFERENCES += ("true", "truetags", "truetag", "truelabel", "truelabels", "ytrue", "ref", "truth")
PREDICTIONS = ("predictions", "prediction", "predicted", "pred", "preds", "ypred", "predtags")
PREDICTIONS += ("predtag", "predlabel", "predlabels", "predictedtags", "predictedtag", "guess")
PREDICTIONS += ("predictedlabel", "predictedlabels", "predictedspans", "predictedner", "system")
PREDICTIONS += ("predictedentities", "predspans", "prednertags", "predictednertags")
SPANS = ("spans", "entities", "entitymentions", "ents", "mentions")
TAGS = ("nertags", "nertag", "ner", "tags", "tag", "labels", "label", "netag", "ne", "bio", "iob")
TAGS += ("entity", "namedentities", "biotag", "biotags")
NOT_ENTITIES = ("pos", "postag", "postags", "upos", "xpos", "chunk", "chunktag", "chunktags")
OUTPUTS = ("output", "generated", "generatedtext", "generation", "completion", "response")


def simplified(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def find_named(names: Iterable[str], known: Sequence[str]) -> list[str]:
    """Those of `names` that are known, in the order of `known`."""
    found = [name for name in names if simplified(name) in known]
    return sorted(found, key=lambda name: known.index(simplified(name)))
