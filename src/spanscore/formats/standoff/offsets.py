"""Checks character offsets against the text, and notices when they count something else."""

from __future__ import annotations

from collections.abc import Iterator
from operator import ne

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.folding import is_copy
from spanscore.annotation.text_arrays import Texts
from spanscore.errors import InputError, listing, notices, quoted, warn
from spanscore.formats.plan import ReadPlan
from spanscore.formats.standoff.counts import CHARACTERS, COUNTS, NAMED_COUNTS, Count
from spanscore.formats.standoff.mentions import StatedMentions

# With fewer spans, fitting the words' edges under another count may be chance.
_ENOUGH_TO_REFUSE = 3


class OffsetCheck:
    """Serves the chunks of one file, and raises each doubt once."""

    def __init__(self, plan: ReadPlan) -> None:
        self._plan, self._options, self._said = plan, plan.options, set[object]()
        if plan.options.offsets not in (None, *NAMED_COUNTS):
            raise InputError(
                f"The offsets in {plan.source} do not count tokens. Leave out {plan.offsets_flag}, "
                f"or give it one of {listing(NAMED_COUNTS)}."
            )

    def checked(self, texts: Texts, mentions: StatedMentions) -> StatedMentions:
        """The mentions in characters, and without whitespace at their edges."""
        count = NAMED_COUNTS[self._options.offsets or self._plan.format.offsets]
        read = mentions.at(*count.characters(texts, mentions))
        if _contradicted(texts, read).any():
            read = self._settled_by_copies(texts, mentions, read)
        if not self._options.offsets:
            self._check_word_edges(texts, read)
            self._check_copied_export(mentions, read)
        if (outside := ~_is_within(texts, read)).any():
            index = int(outside.argmax())
            size = texts.lengths[read.row[index]]
            fault = "ends beyond" if read.end[index] > size else "is no part of"
            raise InputError(
                f"{_described(mentions, index)} {fault} the text, which has {size} characters. "
                "Count characters, not bytes, and make the end exclusive, or say what the offsets "
                f"count with {self._plan.offsets_flag}."
            )
        read = read.joined(texts.texts, self._options.cover_gaps)
        origin = texts.origins[read.row]
        start, end = texts.trimmed(origin + read.start, origin + read.end)
        if (blank := start == end).any():
            raise InputError(
                f"{_described(read, int(blank.argmax()))} covers only whitespace. "
                "Correct its offsets or remove it."
            )
        return read.at(start - origin, end - origin)

    def _settled_by_copies(
        self, texts: Texts, written: StatedMentions, read: StatedMentions
    ) -> StatedMentions:
        """Each text has the first count that all its copies fit, since files mix tools."""
        wrong = _contradicted(texts, read)
        unsettled = np.isin(read.row, read.row[wrong])
        for count, other in _readings(texts, written, COUNTS):
            fits = unsettled & ~np.isin(read.row, read.row[_contradicted(texts, other, unsettled)])
            if not fits.any():
                continue
            index = int((fits & wrong).argmax())
            problem = f"{_mismatch(texts, read, index)} The offsets {count.habit}"
            flag = f"{self._plan.offsets_flag} {count.name}"
            if self._options.offsets and count.name:
                raise InputError(f"{problem}. Pass {flag}.")
            if count.name:
                self._doubt(count, f"{problem}, so they are read that way. {flag} confirms it.")
            elif count not in self._said:
                self._said.add(count)
                notices.info(f"{problem}, so they are read that way.")
            read = read.at(*np.where(fits, [other.start, other.end], [read.start, read.end]))
            unsettled &= ~fits
            if not unsettled.any():
                return read
        problem = _mismatch(texts, read, int((unsettled & wrong).argmax()))
        advice = "Correct the offsets, or restore the text that was annotated."
        if read.is_exact:
            raise InputError(f"{problem} {advice}")
        self._doubt("copy", f"{problem} The offsets are used. {advice}")
        return read

    def _check_word_edges(self, texts: Texts, read: StatedMentions) -> None:
        """Where no copy vouches for the spans, another count shows in their fit to the words."""
        unproven = np.ones(len(read), bool)
        if read.copies is not None:
            unproven = ~np.isin(read.row, read.row[[copy is not None for copy in read.copies]])
        is_off = unproven & _is_off_edge(texts, read)
        if not is_off.any():
            return
        best, best_gain = None, 0
        for count, other in _readings(texts, read, tuple(NAMED_COUNTS.values())):
            moved = unproven & ((other.start != read.start) | (other.end != read.end))
            stays_off = _is_off_edge(texts, other)
            mended = is_off & ~stays_off
            gain = mended.sum() - (moved & stays_off & ~is_off).sum()
            # One mention that fits by chance says nothing where others cut words either way.
            is_chance = mended.sum() == 1 and (moved & stays_off).any()
            if gain > best_gain and 4 * mended.sum() >= moved.sum() and not is_chance:
                best, best_gain = (count, other, mended, moved.sum()), gain
        if best is None:
            self._check_cut_words(texts, read, unproven)
            return
        count, other, mended, total = best
        index, flag = int(mended.argmax()), self._plan.offsets_flag
        problem = (
            f"{_described(read, index)} covers {quoted(_covered(texts, read, index))}, but "
            f"{quoted(_covered(texts, other, index))} if the offsets {count.habit}. "
            f"Pass {flag} {count.name} to read them so, or {flag} {CHARACTERS.name} if they are "
            "right as they stand."
        )
        is_sure = best_gain >= max(_ENOUGH_TO_REFUSE, 0.8 * total)
        if is_sure or (mended & ~_is_within(texts, read)).any():
            raise InputError(problem)
        self._doubt(count, problem)

    def _check_copied_export(self, written: StatedMentions, read: StatedMentions) -> None:
        """A program that fills in doccano's records keeps its marks, but counts characters."""
        plan = self._plan
        if plan.side == "predictions" and plan.format.name == "doccano":
            if (read.end != written.end).any():
                self._doubt(
                    "copied export",
                    f"{plan.source} looks like doccano's export, so an emoji counts as two "
                    f"positions. If a program wrote its spans, pass {plan.offsets_flag} "
                    f"characters. {plan.offsets_flag} utf-16 confirms this reading.",
                )

    def _check_cut_words(self, texts: Texts, read: StatedMentions, unproven: Array) -> None:
        start, end = _on_joined(texts, read)
        cuts = unproven & _is_within(texts, read) & (texts.cuts_word(start) | texts.cuts_word(end))
        if cuts.sum() > max(1, len(read) / 2):
            index, flag = int(cuts.argmax()), self._plan.offsets_flag
            self._doubt(
                "cuts",
                f"{_described(read, index)} covers {quoted(_covered(texts, read, index))}, and "
                "most others cut a word too. Check that this is the text that was annotated. "
                f"Say what the offsets count with {flag}; {flag} characters accepts them.",
            )

    def _doubt(self, kind: object, message: str) -> None:
        if kind not in self._said:
            self._said.add(kind)
            warn(message)


def _readings(
    texts: Texts, written: StatedMentions, counts: tuple[Count, ...]
) -> Iterator[tuple[Count, StatedMentions]]:
    for count in counts:
        yield count, written.at(*count.characters(texts, written))


def _is_within(texts: Texts, read: StatedMentions) -> Array:
    size = texts.lengths[read.row]
    return np.asarray((read.start >= 0) & (read.start < read.end) & (read.end <= size))


def _on_joined(texts: Texts, read: StatedMentions) -> tuple[Array, Array]:
    origin, size = texts.origins[read.row], texts.lengths[read.row]
    return origin + np.clip(read.start, 0, size), origin + np.clip(read.end, 0, size)


def _is_off_edge(texts: Texts, read: StatedMentions) -> Array:
    start, end = _on_joined(texts, read)
    has_space = texts.is_space(start) | texts.is_space(end - 1)
    cuts = texts.cuts_word(start) | texts.cuts_word(end)
    return np.asarray(has_space | cuts | ~_is_within(texts, read))


def _contradicted(texts: Texts, read: StatedMentions, among: Array | None = None) -> Array:
    """Whether each mention has a copy that is not the text at its offsets."""
    wrong = np.zeros(len(read), bool)
    if read.copies is None:
        return wrong
    start, end = _on_joined(texts, read)
    has_copy = np.array([copy is not None for copy in read.copies], bool)
    asked = has_copy if among is None else has_copy & among
    # One at a time, since thousands of long spans may overlap.
    found = map(texts.joined.__getitem__, map(slice, start.tolist(), (end * asked).tolist()))
    differs = np.fromiter(map(ne, read.copies, found), bool, len(read))
    for index in np.flatnonzero(asked & differs).tolist():
        wrong[index] = not is_copy(read.copies[index] or "", _covered(texts, read, index))
    return np.asarray(wrong | asked & ~_is_within(texts, read))


def _covered(texts: Texts, read: StatedMentions, index: int) -> str:
    stop = index + 1
    while read.continues is not None and stop < len(read) and read.continues[stop]:
        stop += 1
    text = texts.texts[read.row[index]]
    return " ".join(text[max(0, read.start[at]) : read.end[at]] for at in range(index, stop))


def _described(read: StatedMentions, index: int) -> str:
    return f"{read.where(index)}: the span from {read.start[index]} to {read.end[index]}"


def _mismatch(texts: Texts, read: StatedMentions, index: int) -> str:
    copy, covered = (read.copies or ())[index], _covered(texts, read, index)
    if read.end[index] > texts.lengths[read.row[index]]:
        return f"{_described(read, index)} says {quoted(copy)}, but ends beyond the text."
    return f"{_described(read, index)} says {quoted(copy)}, but covers {quoted(covered)}."
