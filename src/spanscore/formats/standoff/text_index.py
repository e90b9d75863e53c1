"""Finds the text of the references that some rows of a table of mentions are about."""

from __future__ import annotations

from typing import NamedTuple

from spanscore.annotation.arrays import places_of
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.folding import without_whitespace


class TextKey(NamedTuple):
    """What a row says about its text. Any of the three may be empty."""

    document: str
    sentence: str
    text: str = ""

    @property
    def name(self) -> str:
        return ":".join(filter(None, (self.document, self.sentence)))


class TextIndex:
    """`groups` has the name and the sentences of each text: a sentence, or a whole document.

    With `counts_lines`, a key's `sentence` may be a number from 0 within its file.
    """

    def __init__(self, gold: Corpus, keys: list[TextKey], counts_lines: bool) -> None:
        self.spelt = gold.spelt() if gold.words else []
        self._counts_lines, self._taken = counts_lines, set[int]()
        self._has_one_file = len({key.document for key in keys}) == 1
        self._documents = places_of(gold.documents or [None] * len(gold))
        self._by_text = places_of(without_whitespace([text]) for text, _ in self.spelt)
        ids = gold.ids or [None] * len(gold)
        is_cut = gold.lines is None and not gold.tokens_given
        has_parts = len(self._documents) < len(gold)
        if self._are_documents(keys, gold, has_parts):
            self.groups, self._by_text = list(self._documents.items()), {}
            self._by_name = places_of(self._documents)
            self.needs_whole_texts = is_cut or has_parts
        else:
            self.groups = [(name, [row]) for row, name in enumerate(ids)]
            within = (f"{a}:{b}" for a, b in zip(gold.documents or (), ids, strict=False))
            self._by_name = places_of(within) | places_of(ids)
            self.needs_whole_texts = False
        unnamed = self._by_name.keys() - {key.name for key in keys}
        bare = (_bare(name) if name and name in unnamed else None for name, _ in self.groups)
        self._by_bare_name = places_of(bare)

    def _are_documents(self, keys: list[TextKey], gold: Corpus, has_parts: bool) -> bool:
        if not gold.documents or any(key.sentence for key in keys):
            return False
        if has_parts and all(without_whitespace([key.text]) in self._by_text for key in keys):
            return False
        names = {name for key in keys for name in _spellings(key.document)}
        is_only_one = len(self._documents) == len(keys) == 1
        is_named = is_only_one or not names.isdisjoint(self._documents)
        return is_named and names.isdisjoint(gold.ids or ())

    def take(self, key: TextKey) -> int | None:
        """Each group is given out once. A key's text decides among ids, or stands in for one."""
        names = (*_spellings(key.name), "" if self._counts_lines else key.sentence)
        named = next((self._by_name[name] for name in names if name in self._by_name), [])
        named = named or self._by_bare_name.get(_bare(key.name), [])
        same_text = self._by_text.get(without_whitespace([key.text]), []) if key.text else []
        if len(named) > 1 and not same_text:
            return None
        found = [number for number in named if number in same_text] or same_text or named
        free = [number for number in found or self._by_place(key) if number not in self._taken]
        self._taken.update(free[:1])
        return free[0] if free else None

    def _by_place(self, key: TextKey) -> list[int]:
        if self._counts_lines and key.sentence.isdecimal():
            files = filter(None, map(self._documents.get, _spellings(key.document)))
            rows = next(files, range(len(self.groups) if self._has_one_file else 0))
            return list(rows[int(key.sentence[:15]) :][:1])
        return [0] if len(self.groups) == 1 and not key.name else []


def _bare(name: str | None) -> str:
    """A sheet drops an id's leading zeros, and a file's name may come without its suffix."""
    name = (name or "").removesuffix(".txt")
    return (name.lstrip("0") or "0") if name.isdecimal() else name


def _spellings(name: str) -> tuple[str, str]:
    return name, name.removesuffix(".txt")
