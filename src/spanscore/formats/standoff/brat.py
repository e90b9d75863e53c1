"""Reads brat standoff annotation: a .txt and an .ann file per document."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from spanscore.errors import InputError, counted, listing, quoted, setting, warn
from spanscore.formats.infer.marks import is_brat_name
from spanscore.formats.plan import ReadPlan
from spanscore.formats.standoff.documents import Document
from spanscore.formats.text import read_text

_EXTENT = r"[0-9]{1,12} +[0-9]{1,12}"
_MENTION = re.compile(
    rf"T\S*[ \t]+(\S+) +([0-9]{{1,12}}) +([0-9]{{1,12}})((?:; ?{_EXTENT})*)(?:[ \t](.*))?"
)
_EVENT = re.compile(r"^E\S*[ \t]+([^\s:]+):(T\S*)", re.MULTILINE)
_OTHER_ANNOTATION = re.compile(r"[REAMN#*]\S*\s")
# A carriage return may also be part of a mention's text.
_OLD_LINE_END = re.compile(r"\r(?=[TREAMN#*][0-9]*[ \t])")


def annotation_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [path / name for name in _names_below(path) if is_brat_name(name)]


def _names_below(folder: Path) -> list[str]:
    """As strings, since a corpus may have so many files that `rglob` takes longer than reading."""
    found = []
    for parent, _, names in os.walk(folder):
        parts = Path(parent).relative_to(folder).parts
        found += [(*parts, name) for name in names]
    return list(map("/".join, sorted(found)))


def documents(plan: ReadPlan) -> Iterator[Document]:
    path = plan.file.path
    gold = (plan.references and plan.references.path) or path
    lender = gold if gold.is_dir() else gold.parent
    return _documents(path, lender, plan.options.encoding)


def _documents(path: Path, lender: Path, encoding: str | None) -> Iterator[Document]:
    """Predictions are often handed in without the texts, which `lender` then has."""
    if path.is_dir():
        folder, names = path, _names_below(path)
        annotations = list(filter(is_brat_name, names))
    else:
        folder, annotations = path.parent, [path.name]
        names = [name for name in _text_names(_stem(path.name)) if (folder / name).exists()]
    present, stems = set(names), list(map(_stem, annotations))
    if alone := {name for name in names if name.endswith(".txt")} - {f"{s}.txt" for s in stems}:
        warn(f"{path}: left out {listing(sorted(alone))}, for lack of an .ann file.")
    triggers: Counter[str] = Counter()
    for name, stem in zip(annotations, stems, strict=True):
        file = folder / name
        beside = (folder / name for name in _text_names(stem) if name in present)
        lent = filter(Path.is_file, map(lender.joinpath, _text_names(stem)))
        if not (text_file := next(chain(beside, lent), None)):
            raise InputError(f"{file} has no text. Put {Path(stem).name}.txt beside it.")
        text = read_text(text_file, encoding, keep_line_ends=True)
        document = Document(text, f"{file}, line", stem)
        annotation = read_text(file, encoding, keep_line_ends=True)
        _add_mentions(document, annotation)
        triggers.update(_trigger_types(annotation))
        yield document
    if triggers:
        warn(
            f"{path} has {counted(triggers.total(), 'event trigger')}, read as mentions. To score "
            f"the entities alone, pass {setting('exclude_types', ','.join(sorted(triggers)))}."
        )


def _trigger_types(annotation: str) -> Iterable[str]:
    """An event has the type of its trigger, which several events may share."""
    found = _EVENT.findall(annotation) if "\nE" in f"\n{annotation}" else []
    return {trigger: kind for kind, trigger in found}.values()


def text_beside(annotation: Path) -> Path:
    """The text of a file that has been read."""
    return next(
        filter(Path.is_file, map(annotation.with_name, _text_names(_stem(annotation.name))))
    )


def _stem(name: str) -> str:
    return os.path.splitext(name.removesuffix(".gz"))[0]


def _text_names(stem: str) -> tuple[str, str]:
    return f"{stem}.txt", f"{stem}.txt.gz"


def _add_mentions(document: Document, annotation: str) -> None:
    lines = _OLD_LINE_END.sub("\n", annotation.rstrip("\x1a")).split("\n")
    for number, line in enumerate(map(str.strip, lines), 1):
        if found := _MENTION.fullmatch(line):
            label, start, end, further, copy = found.groups()
            if further:
                edges = list(map(int, [start, end, *re.findall(r"[0-9]+", further)]))
                document.add(zip(edges[::2], edges[1::2], strict=True), label, copy, number)
            else:
                document.pieces.append((int(start), int(end), label, copy, False, number))
        elif line and not _OTHER_ANNOTATION.match(line):
            raise InputError(
                f"{document.place} {number}: {quoted(line)} is not a brat annotation. A mention is "
                "written as T1, a tab, the type, start and end, a tab and the text."
            )
