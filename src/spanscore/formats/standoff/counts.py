"""The things other than characters that a tool's offsets may count."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of
from spanscore.annotation.text_arrays import ACCENTS, Texts
from spanscore.formats.standoff.mentions import StatedMentions


@dataclass(frozen=True)
class Count:
    """`widths` gives what each character counts for. `shift` is then added to start and end.

    `name` is its value of the `offsets` option. One without is only ever proved by a copy.
    """

    name: str | None
    habit: str
    widths: Callable[[Texts], Array] | None = None
    shift: tuple[int, int] = (0, 0)
    takes_what_follows: bool = False  # an edge lies after characters of no width, not before

    def characters(self, texts: Texts, mentions: StatedMentions) -> tuple[Array, Array]:
        """Starts and ends in characters. One that lies inside a character is -1."""
        start, end = mentions.start, mentions.end
        if self.widths is not None:
            before, origin = offsets_of(self.widths(texts)), texts.origins[mentions.row]
            wanted = np.stack([start, end]) + before[origin]
            found = np.searchsorted(before, wanted)
            is_inside = before.take(found, mode="clip") > wanted
            if self.takes_what_follows:
                found = np.maximum(found, np.searchsorted(before, wanted, side="right") - 1)
            start, end = np.where(is_inside, -1, np.maximum(found - origin, 0))
        return start + self.shift[0], end + self.shift[1]


def _utf16(texts: Texts) -> Array:
    return (texts.codes.astype(np.uint32) > 0xFFFF).astype(np.int8) + 1


def _utf8(texts: Texts) -> Array:
    return np.searchsorted([0, 0x80, 0x800, 0x10000], texts.codes, side="right")


def _composed(texts: Texts) -> Array:
    codes = texts.codes.astype(np.uint32)
    return np.asarray((codes < ACCENTS.start) | (codes >= ACCENTS.stop)).astype(np.int8)


def _graphemes(texts: Texts) -> Array:
    if texts.joined.isascii():
        return _crlf_as_one(texts)
    import regex

    clusters = ([*regex.findall(r"\X", text), " "] for text in texts.texts)
    widths = np.zeros(len(texts.joined), np.int8)
    widths[offsets_of(map(len, chain.from_iterable(clusters)))[:-1]] = 1
    return widths


def _before_line_feed(texts: Texts) -> Array:
    return np.asarray((texts.codes == ord("\r")) & np.roll(texts.codes == ord("\n"), -1))


def _crlf_as_one(texts: Texts) -> Array:
    return (~_before_line_feed(texts)).astype(np.int8)


def _lf_as_two(texts: Texts) -> Array:
    is_alone = (texts.codes == ord("\n")) & ~np.roll(texts.codes == ord("\r"), 1)
    return np.asarray(is_alone.astype(np.int8) + 1)


def _without_trailing_spaces(texts: Texts) -> Array:
    widths = _crlf_as_one(texts)
    for found in re.finditer(r"(?<! ) +(?=[\r\n])", texts.joined):
        widths[found.start() : found.end()] = 0
    return widths


CHARACTERS = Count("characters", "count characters, with an exclusive end")
COUNTS = (
    CHARACTERS,
    Count("utf-16", "count UTF-16 units, in which an emoji is two", _utf16),
    Count("crlf-as-one", "count CRLF as one character", _crlf_as_one),
    Count("lf-as-two", "count each line end as CRLF, two characters", _lf_as_two),
    Count(
        "utf-16-crlf-as-one",
        "count UTF-16 units, and CRLF as one",
        lambda texts: _utf16(texts) - _before_line_feed(texts),
    ),
    Count("bytes", "count UTF-8 bytes", _utf8),
    Count("composed", "count a letter and its accent as one", _composed, takes_what_follows=True),
    Count(
        "graphemes",
        "count graphemes, in which a letter with its marks or a joined emoji is one",
        _graphemes,
        takes_what_follows=True,
    ),
    Count("characters-inclusive", "have an inclusive end", shift=(0, 1)),
    Count(None, "count a byte order mark, or start at 1", shift=(-1, -1)),
    Count(None, "leave out spaces at the ends of lines", _without_trailing_spaces),
)
NAMED_COUNTS = {count.name: count for count in COUNTS if count.name}
