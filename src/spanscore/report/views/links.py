"""Numbers that open their sentences in the error browser."""

from __future__ import annotations

from typing import Any

REFERENCES, PREDICTIONS = 0, 1


class Link(int):
    """A count of mentions, and the query that finds them. scripts/errors.js defines its keys."""

    query: dict[str, Any]

    def __new__(cls, count: int, label: str, kind: str = "errors", **query: Any) -> Link:
        link = super().__new__(cls, count)
        link.query = {"label": label, "kind": kind, **query}
        return link
