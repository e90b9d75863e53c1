"""Cells that give a token several tags, as `B-group,B-corporation` does."""

from __future__ import annotations

import re
from dataclasses import replace

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, quoted, setting, warn
from spanscore.formats.columns.pieces import nested

_TAG = r"[BIMELSU]-\S"
_BETWEEN = re.compile(rf"\s*[,;|/+#]\s*(?={_TAG}|O\s*(?:$|[,;|/+#]))")
_STARTS = re.compile(rf"{_TAG}|O$")


class Alternatives:
    """Takes the chunks of one file. `choice` is `first`, `last`, `all`, or `None` to warn."""

    def __init__(self, choice: str | None) -> None:
        self._choice = choice

    def settled(self, chunk: Corpus) -> Corpus:
        if not isinstance(tags := chunk.annotation, Tags):
            return chunk
        parts = list(map(_parts, tags.names))
        several = [tag_id for tag_id, choices in enumerate(parts) if len(choices) > 1]
        if not several:
            return chunk
        _check_one_token(chunk, tags, several[0], len(parts[several[0]]))
        if self._choice is None:
            self._choice, place = "first", (chunk.tags or tags).first_place(several[0])
            warn(
                f"{place}: {quoted(tags.names[several[0]])} gives a token several alternative "
                f"tags. The first is read; {setting('alternative_tags')} chooses first, last, or "
                "all as nested mentions."
            )
        if self._choice == "all":
            layers = (
                tuple(choices[layer] if layer < len(choices) else "O" for choices in parts)
                for layer in range(max(map(len, parts)))
            )
            return nested(chunk, [replace(tags, names=names) for names in layers])
        names = tuple(choices[0 if self._choice == "first" else -1] for choices in parts)
        return replace(chunk, annotation=replace(tags, names=names))


def _check_one_token(chunk: Corpus, tags: Tags, tag_id: int, count: int) -> None:
    position = int((tags.ids == tag_id).argmax())
    token = chunk.words.part(position, position + 1).strings()[0] if chunk.words else ""
    if len(token.split()) == count > 2:
        raise InputError(
            f"{chunk.place(position)}: {quoted(tags.names[tag_id])} has a tag for each word of "
            f"{quoted(token)}. If a row is a sentence, separate its tags with spaces."
        )


def _parts(tag: object) -> list[object]:
    parts = _BETWEEN.split(tag.strip()) if isinstance(tag, str) and len(tag) < 1000 else []
    return list(parts) if len(parts) > 1 and _STARTS.match(parts[0]) else [tag]
