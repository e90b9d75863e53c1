"""Reads brat standoff annotation: a .txt and an .ann file per document."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, listing, quoted, warn
from spanscore.formats.marks import Glance
from spanscore.formats.reading import ReadOptions
from spanscore.formats.standoff.documents import Document, read_documents
from spanscore.formats.text import read_text

_EXTENT = r"[0-9]{1,12} +[0-9]{1,12}"
_MENTION = re.compile(
    rf"T\S*[ \t]+(\S+) +([0-9]{{1,12}}) +([0-9]{{1,12}})((?:; ?{_EXTENT})*)(?:[ \t](.*))?"
)
_OTHER_ANNOTATION = re.compile(r"[REAMN#*]\S*\s")
# A carriage return may also be part of a mention's text.
_OLD_LINE_END = re.compile(r"\r(?=[TREAMN#*][0-9]*[ \t])")


def has_marks(glance: Glance) -> bool:
    return bool(annotation_files(glance.path)) if glance.path.is_dir() else glance.suffix == ".ann"


def annotation_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [*path.rglob("*.ann"), *path.rglob("*.ann.gz")]
    return sorted(file for file in found if not file.name.startswith("._"))


def text_file(annotation: Path) -> Path:
    plain = annotation.with_name(annotation.name.removesuffix(".gz")).with_suffix(".txt")
    packed = plain.with_name(plain.name + ".gz")
    return packed if packed.exists() and not plain.exists() else plain


def read_brat(path: Path, options: ReadOptions) -> Iterator[Corpus]:
    return read_documents(_documents(path, options.encoding), str(path), options, None)


def _documents(path: Path, encoding: str | None) -> Iterator[Document]:
    files, is_folder = annotation_files(path), path.is_dir()
    texts = list(map(text_file, files))
    if is_folder and (alone := set(path.rglob("*.txt")) - set(texts)):
        warn(
            f"{path}: left out {listing(sorted(f.name for f in alone))}, for lack of an .ann file."
        )
    for file, own_text in zip(files, texts, strict=True):
        if not own_text.exists():
            raise InputError(f"{file} has no text. Put {own_text.name} beside it.")
        name = "/".join(file.parts[len(path.parts) :]) if is_folder else file.name
        text = read_text(own_text, encoding, keep_line_ends=True)
        document = Document(text, f"{file}, line", name.removesuffix(".gz").removesuffix(".ann"))
        _add_mentions(document, read_text(file, encoding, keep_line_ends=True))
        yield document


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
