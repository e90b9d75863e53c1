"""Corrects the lines of a brat .ann file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import count, groupby
from pathlib import Path
from typing import NamedTuple

from spanscore.annotation.characters import Extent
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.spans import Span, moved, span_over
from spanscore.errors import listing, warn
from spanscore.formats.folders import name_in
from spanscore.formats.patching.corrections import Correction
from spanscore.formats.patching.edits import Edit, ExactText
from spanscore.formats.patching.positions import Ruler, fitting_ruler
from spanscore.formats.plan import ReadPlan
from spanscore.formats.standoff.brat import annotation_files, text_beside
from spanscore.formats.text import read_text

_LINE = re.compile(r"[ \t]*(\S+)[ \t]+([^\t\r\n]*)[^\r\n]*(\r{0,2}\n|\r|\Z)")
_MENTION = re.compile(r"(\S+) +([0-9]+ +[0-9]+(?:; ?[0-9]+ +[0-9]+)*)")


class _Line(NamedTuple):
    """`about` is its second field. It ends at `end`, and with its line end at `stop`."""

    name: str
    about: str
    start: int
    end: int
    stop: int


def patched_annotations(
    plan: ReadPlan, corpus: Corpus, corrections: Sequence[Correction]
) -> Iterator[tuple[Path, bytes]]:
    by_sentence = {correction.sentence: correction for correction in corrections}
    path, encoding, texts = plan.file.path, plan.options.encoding, corpus.texts or []
    folder = path if path.is_dir() else path.parent
    files = {name_in(folder, file): file for file in annotation_files(path)}
    for name, rows in groupby(range(len(corpus)), (corpus.documents or []).__getitem__):
        if by_sentence.keys().isdisjoint(sentences := list(rows)):
            continue
        file = ExactText(files[name or ""], encoding)
        text = read_text(text_beside(file.path), encoding, keep_line_ends=True)
        placed, end = [], 0
        for sentence in sentences:
            origin = text.index(texts[sentence], end)
            end = origin + len(texts[sentence])
            placed += [(origin, by_sentence[sentence])] if sentence in by_sentence else []
        edits = _edits(file, text, plan.options.offsets or "characters", placed)
        yield file.path, file.encoded(edits)


def _edits(
    file: ExactText, text: str, offsets: str, corrections: Sequence[tuple[int, Correction]]
) -> Iterator[Edit]:
    """Each correction comes with the position of its sentence in the document's `text`.

    A mention that changes keeps its id, so that what refers to it still holds.
    """
    matches = filter(None, (_LINE.match(file.text, start) for start in file.line_starts[1:]))
    lines = [_Line(m[1], m[2], m.start(), m.start(3), m.end()) for m in matches]
    stated = {line: found for line in lines if (found := _stated(line))}
    read = (_shifted(span, origin) for origin, fix in corrections for span in fix.before)
    ruler = fitting_ruler(text, offsets, [extents for extents, _ in stated.values()], read)
    changes = [
        (old and _shifted(old, origin), new and _shifted(new, origin))
        for origin, correction in corrections
        for old, new in correction.changes()
    ]
    becomes, removed = dict(changes), set()
    for line, (extents, label) in stated.items():
        if (old := span_over(ruler.characters(extents), label)) in becomes:
            if new := becomes[old]:
                yield line.start, line.end, _written(line.name, new, ruler)
            else:
                removed.add(line)
    dependents = _referring_to(removed, lines, file)
    yield from ((line.start, line.stop, "") for line in removed | dependents)

    taken = (int(line.name[1:]) for line in stated if line.name[1:].isdecimal())
    numbers = count(max(taken, default=0) + 1)
    added = [_written(f"T{next(numbers)}", new, ruler) for old, new in changes if new and not old]
    line_end = (re.findall(r"\r?\n", file.text) or ["\n"])[0]
    end = len(file.text.rstrip("\x1a"))
    is_open = any(line.end == end for line in lines if line not in removed | dependents)
    if added:
        yield end, end, line_end * is_open + "".join(line + line_end for line in added)


def _stated(line: _Line) -> tuple[list[Extent], str] | None:
    if not (found := line.name.startswith("T") and _MENTION.match(line.about)):
        return None
    edges = list(map(int, re.findall(r"[0-9]+", found[2])))
    return list(zip(edges[::2], edges[1::2], strict=True)), found[1]


def _shifted(span: Span, origin: int) -> Span:
    return moved(span, ((origin + start, origin + end) for start, end in span.fragments))


def _written(name: str, span: Span, ruler: Ruler) -> str:
    """brat cuts a mention at each line end."""
    within_line = re.compile(r"\S(?:[^\r\n]*\S)?")
    pieces = [
        found for extent in span.fragments for found in within_line.finditer(ruler.text, *extent)
    ]
    offsets = ruler.offsets(piece.span() for piece in pieces)
    place = ";".join(f"{start} {end}" for start, end in offsets)
    return f"{name}\t{span.label} {place}\t{' '.join(piece[0] for piece in pieces)}"


def _referring_to(removed: set[_Line], lines: list[_Line], file: ExactText) -> set[_Line]:
    """Relations, events, attributes and notes, which brat cannot open without their mentions."""
    found, names = set[_Line](), {line.name for line in removed}
    while further := [
        line
        for line in lines
        if line not in found
        and not line.name.startswith("T")
        and not names.isdisjoint(re.split(r"[\s:]+", line.about)[1:])
    ]:
        found.update(further)
        names.update(line.name for line in further)
    if found:
        warn(
            f"{file.path}: {listing(sorted(line.name for line in found))} referred to a mention "
            "that the review removed, and went with it."
        )
    return found
