"""The lines of a column file that are not tokens: document starts and sentence ids."""

from __future__ import annotations

import re

from spanscore.formats.columns.layout import DOCUMENT_START

_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=\s*(.*))?")
_SENTENCE_ID = re.compile(r"#\s*sent_id\s*=\s*(\S+)|#\s+id\s+(?:=\s*)?(\S+)|##\s+(\S+)\t")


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
        self.document = (named and named[1] and named[1].strip()) or str(self._documents)
        return True

    @staticmethod
    def sentence_id(comment: str) -> str | None:
        found = _SENTENCE_ID.match(comment)
        return found[found.lastindex or 0] if found else None
