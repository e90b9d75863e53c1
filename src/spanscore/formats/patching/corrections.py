"""What a review changes in each sentence of the data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from spanscore.annotation.arrays import places_of
from spanscore.annotation.characters import Extent, TokenGrid, tokenize
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.review import words_of
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, counted, listing, notices, quoted
from spanscore.formats.review_files import Reviewed

# A mention as it was and as it is to be. One that is added or removed has `None` on one side.
Change = tuple[Span | None, Span | None]


@dataclass(frozen=True)
class Correction:
    """Mentions and `tokens` count characters of `text`. `lines` has each token's in the data,
    and `place` is in the reviewed file.
    """

    sentence: int
    id: str | None
    text: str
    tokens: Sequence[Extent]
    lines: list[int]
    before: list[Span]
    after: list[Span]
    place: str

    def changes(self) -> list[Change]:
        """A new mention takes the place of an old one that it overlaps, and keeps its details."""
        added = [span for span in self.after if span not in self.before]
        removed = [span for span in self.before if span not in self.after]
        changes: list[Change] = []
        for is_alike in (_has_same_place, _overlaps):
            for old in list(removed):
                if new := next((span for span in added if is_alike(old, span)), None):
                    changes.append((old, new))
                    removed.remove(old)
                    added.remove(new)
        changes += [(old, None) for old in removed] + [(None, new) for new in added]
        return sorted(changes, key=lambda change: change[0] or change[1] or ())

    def described(self) -> list[dict[str, Any]]:
        def mention(span: Span | None) -> dict[str, Any] | None:
            return {"text": self.words_of(span, " ... "), **span._asdict()} if span else None

        about = {"sentence": self.sentence, "id": self.id}
        return [about | {"before": mention(a), "after": mention(b)} for a, b in self.changes()]

    def on_tokens(self, spans: Iterable[Span]) -> list[Span]:
        grid, placed = TokenGrid(self.text, self.tokens), []
        for span in spans:
            moved, is_exact = grid.place(span)
            if not is_exact:
                raise InputError(
                    f"{self.place}: the mention {quoted(self.words_of(span))} cuts a token of the "
                    "data. Mark whole tokens, or split that token in the data first."
                )
            placed.append(moved)
        return placed

    def cut_anew(self) -> Correction:
        """With the tokens of a raw text cut also at the edges of the new mentions."""
        if not TokenGrid(self.text, self.tokens).place_all(self.after)[1]:
            return self
        fragments = chain.from_iterable(span.fragments for span in self.after)
        return replace(self, tokens=tokenize(self.text, chain(*self.tokens, *fragments)))

    def words_of(self, span: Span, gap: str = " ") -> str:
        return words_of(self.text, span, gap)


def _has_same_place(first: Span, second: Span) -> bool:
    return first[:2] == second[:2]


def _overlaps(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end


def find_corrections(corpus: Corpus, review: Iterable[Reviewed]) -> list[Correction]:
    """For each sentence that the review changes, in the order of the data."""
    if corpus.words is None:
        raise InputError(f"{corpus.source} has no text, so no review can be of it. Name the data.")
    spelt, mentions = corpus.spelt(), corpus.in_characters(corpus.spans)
    found: dict[int, Correction] = {}
    for index, reviewed in _located(corpus, [text for text, _ in spelt], review):
        before = mentions[index]
        after = sorted({span for hull in reviewed.mentions for span in _meant(hull, before)})
        if index in found and set(found[index].after) != set(after):
            raise InputError(
                f"{found[index].place} and {reviewed.place} give one sentence different mentions. "
                "Keep one of the two."
            )
        name = corpus.ids[index] if corpus.ids else None
        tokens = slice(*corpus.offsets[index : index + 2])
        lines = [] if corpus.lines is None else corpus.lines[tokens].tolist()
        found[index] = Correction(index, name, *spelt[index], lines, before, after, reviewed.place)
    written = {span.label for correction in found.values() for span in correction.after}
    if new := sorted(written.difference(corpus.spans.types)):
        notices.info(
            f"The review adds {listing(map(repr, new))} to the types of {corpus.source}. If that "
            "is another name for one of them, change it in the review."
        )
    return [found[at] for at in sorted(found) if set(found[at].before) != set(found[at].after)]


def _meant(hull: Span, before: list[Span]) -> list[Span]:
    """The tools cannot show a gap, so a discontinuous mention is reviewed from start to end."""
    if same := [span for span in before if tuple(span) == tuple(hull)]:
        return same
    retyped = [span for span in before if _has_same_place(span, hull)]
    return [retyped[0]._replace(label=hull.label)] if len(retyped) == 1 else [hull]


def _located(
    corpus: Corpus, texts: list[str], review: Iterable[Reviewed]
) -> Iterator[tuple[int, Reviewed]]:
    """Sentences may have moved since the export, so the text must fit, and then the id counts."""
    by_text, ids = places_of(texts), set(corpus.ids or ()) - {None}
    for reviewed in review:
        found = by_text.get(reviewed.text, [])
        if corpus.ids and reviewed.id in ids:
            named = [index for index in found if corpus.ids[index] == reviewed.id]
            # An id that is the sentence's number moves with it.
            found = named or (found if len(found) == 1 else [])
        if reviewed.sentence in found:
            found = [reviewed.sentence]
        if len(found) != 1:
            raise _misfit(reviewed, len(found), texts, corpus.source)
        yield found[0], reviewed


def _misfit(reviewed: Reviewed, times: int, texts: list[str], source: str) -> InputError:
    problem = f"{reviewed.place}: {quoted(reviewed.text)} no longer fits {source}"
    if times:
        problem += f", which has it {counted(times, 'time')} in other places"
    elif reviewed.sentence is not None and reviewed.sentence < len(texts):
        problem += f", whose sentence {reviewed.sentence} is {quoted(texts[reviewed.sentence])}"
    return InputError(
        f"{problem}. Patch the data that the review was exported from, and do not edit its texts."
    )
