"""What a tagger is given of the data, and how its labels then become mentions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from spanscore.errors import InputError, notices, setting
from spanscore.tagging.inputs import RawText, Sentences, text_of
from spanscore.tagging.subwords import Encoded, Subwords


@dataclass(frozen=True)
class Feeding:
    """With an `aggregation`, predictions count characters. Without one, they are tags on tokens."""

    feed: str = "words"
    aggregation: str | None = None
    separator: str = " "

    @classmethod
    def for_text(
        cls,
        feed: str | None,
        aggregation: str | None,
        trained: Mapping[str, Any],
        subwords: Subwords,
        is_unspaced: bool,
    ) -> Feeding:
        """`feed` and `aggregation` are what the user asked for, and `trained` the model's own."""
        if feed is None and aggregation in (None, "first"):
            if trained.get("feed") == "characters":
                feed = "characters"
            elif "aggregation" in trained:
                feed = trained.get("feed")
            elif not subwords.gives_offsets:
                notices.info("This tokenizer gives no offsets, so it is given the texts' words.")
                feed = "words"
        if feed not in (None, "text"):
            _refuse_aggregation(feed, aggregation)
            return cls(feed, "first")
        if aggregation is None and trained.get("feed") == "text":
            aggregation = trained.get("aggregation", "simple")
        if aggregation is None and is_unspaced and not subwords.knows_words:
            notices.info(
                f"Using {setting('aggregation', 'simple')}, since these texts have few spaces and "
                "this tokenizer shows no other edge of a word."
            )
            aggregation = "simple"
        return cls("text", aggregation or "first")

    @classmethod
    def for_tokens(
        cls,
        feed: str | None,
        aggregation: str | None,
        trained: Mapping[str, Any],
        per_character: bool,
    ) -> Feeding:
        """An aggregation that tags on these tokens cannot express gets the tokens as a text."""
        if aggregation not in (None, "simple" if per_character else "first"):
            if feed not in (None, "text"):
                _refuse_aggregation(feed, aggregation)
                return cls(feed)
            return cls("text", aggregation, "" if per_character else " ")
        if feed == "text" and not per_character:
            raise InputError(
                f"{setting('feed', 'text')} is for raw text, and for data with a token per "
                "character."
            )
        usual = "characters" if trained.get("feed") == "characters" else "text"
        return cls(feed or (usual if per_character else "words"))

    def as_text(self, per_character: bool) -> Feeding | None:
        """How the other aggregations read the tokens that this one tags."""
        if self.aggregation or self.feed == "characters":
            return None
        return Feeding("text", "simple", "") if per_character else Feeding("text", "first")

    def encode(self, subwords: Subwords, sentences: Sentences) -> list[Encoded]:
        if self.aggregation is None:
            return subwords.encode(sentences, self.feed)
        texts = [
            row if isinstance(row, RawText) else RawText(text_of(row, self.separator)[0])
            for row in sentences
        ]
        return subwords.encode_texts(texts, self.feed)

    def to_record(self) -> dict[str, str]:
        return {"feed": self.feed} | ({"aggregation": self.aggregation} if self.aggregation else {})


def _refuse_aggregation(feed: str | None, aggregation: str | None) -> None:
    if aggregation not in (None, "first"):
        raise InputError(
            f"{setting('aggregation', aggregation)} works on a text's subwords, so it does not go "
            f"with {setting('feed', feed)}. Leave one of them out."
        )
