"""Between a sentence's characters and the offsets that its file gives."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from spanscore.annotation.arrays import offsets_of
from spanscore.annotation.characters import Extent, trimmed_fragments
from spanscore.annotation.spans import Fragments, Span
from spanscore.annotation.text_arrays import Texts
from spanscore.formats.standoff.counts import COUNTS, NAMED_COUNTS, Count


@dataclass(frozen=True)
class Ruler:
    """The offset that the file gives to a start, and to an end, at each position of `text`."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    @classmethod
    def of_count(cls, text: str, count: Count) -> Ruler:
        widths = count.widths(Texts([text]))[: len(text)] if count.widths else [1] * len(text)
        before = offsets_of(widths)
        return cls(text, (before - count.shift[0]).tolist(), (before - count.shift[1]).tolist())

    @classmethod
    def of_tokens(cls, text: str, tokens: Sequence[Extent], is_inclusive: bool) -> Ruler:
        ends = [end for _, end in tokens]
        before = [bisect_right(ends, position) for position in range(len(text) + 1)]
        return cls(text, before, [count - is_inclusive for count in before])

    def characters(self, offsets: Iterable[Extent]) -> Fragments:
        found = ((bisect_left(self.starts, a), bisect_left(self.ends, b)) for a, b in offsets)
        return trimmed_fragments(self.text, tuple(found))

    def offsets(self, fragments: Iterable[Extent]) -> list[Extent]:
        return [(self.starts[start], self.ends[end]) for start, end in fragments]


def fitting_ruler(
    text: str, usual: str, stated: Sequence[Sequence[Extent]], read: Iterable[Span]
) -> Ruler:
    """The first count under which the `stated` offsets give the mentions that were `read`."""
    wanted = {span.fragments for span in read}
    for count in (NAMED_COUNTS[usual], *COUNTS):
        ruler = Ruler.of_count(text, count)
        if wanted <= set(map(ruler.characters, stated)):
            return ruler
    return Ruler.of_count(text, NAMED_COUNTS[usual])
