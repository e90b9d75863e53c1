"""The lines of a column file that are not tokens: document starts, sentence ids and fields."""

from __future__ import annotations

import re

from spanscore.formats.columns.layout import DOCUMENT_START

_NEW_DOCUMENT = re.compile(
    r"#\s*(?:newdoc(?:\b|_)(?:\s*id\s*=\s*(.*))?|(?:\w+:)?doc(?:ument)?_id\s*=\s*(.*))"
)
_SENTENCE_ID = re.compile(
    r"#\s*sent(?:ence)?_id\s*=\s*(\S[^\t]*)|#\s*id\s*=\s*(\S+)|#\s+id\s+(?:=\s*)?(\S+)|##\s+(\S+)\t"
)
_FIELD = re.compile(r"(?:^#+\s*|\t)([\w.:-]{1,80}(?: id)?)\s*=([^\t]*)")
_AFTER_ID = re.compile(r"^(#\s+id\s+\S+) +(?=\w+=)")


class Markers:
    """Follows a file from top to bottom, and knows the current document."""

    def __init__(self) -> None:
        self.document: str | None = None
        self._documents = 0

    def starts_document(self, line: str) -> bool:
        named = _NEW_DOCUMENT.match(line)
        if not named and not line.startswith(DOCUMENT_START):
            return False
        self._documents += 1
        name = (named[1] or named[2] or "") if named else ""
        self.document = name.strip() or str(self._documents)
        return True


def sentence_id(comment: str) -> str | None:
    found = _SENTENCE_ID.match(comment)
    return found[found.lastindex or 0].strip() if found else None


def comment_fields(comment: str) -> dict[str, str]:
    """The `key = value` pairs of a comment. `hipe2022:language` is also `language`."""
    pairs = _FIELD.findall(_AFTER_ID.sub("\\1\t", comment))
    return {
        name: value.strip()
        for key, value in pairs
        for name in (key, key.rpartition(":")[2])
        if key != "text"
    }
