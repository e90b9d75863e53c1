"""Reads brat standoff annotation: a .txt and an .ann file per document."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from spanscore.annotation.characters import Extent
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, listing, quoted, setting, warn
from spanscore.formats.marks import Glance
from spanscore.formats.reading import ReadOptions
from spanscore.formats.standoff.cutting import check_extent, cut_sentences, tokenize_around
from spanscore.formats.text import read_lines, read_text

_EXTENT = r"[0-9]{1,12} +[0-9]{1,12}"
_MENTION = re.compile(rf"T\S*[ \t]+(\S+) +({_EXTENT}(?:; ?{_EXTENT})*)(?:[ \t](.*))?")
_OTHER_ANNOTATION = re.compile(r"[REAMN#*]\S*\s")


@dataclass(frozen=True)
class _Mention:
    where: str
    label: str
    pieces: list[Extent]
    text: str

    def fits(self, document: str) -> bool:
        found = "".join(document[start:end] for start, end in self.pieces)
        return not self.text.strip() or "".join(found.split()) == "".join(self.text.split())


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
    files = annotation_files(path)
    if path.is_dir() and (alone := set(path.rglob("*.txt")) - set(map(text_file, files))):
        warn(
            f"{path}: left out {listing(sorted(f.name for f in alone))}, for lack of an .ann file."
        )
    for file in files:
        if not text_file(file).exists():
            raise InputError(f"{file} has no text. Put {text_file(file).name} beside it.")
        text = read_text(text_file(file), options.encoding, keep_line_ends=True)
        sentences = parse_brat(text, list(read_lines(file, options.encoding)), str(file), options)
        name = file.relative_to(path).as_posix() if path.is_dir() else file.name
        document = name.removesuffix(".gz").removesuffix(".ann")
        for number, sentence in enumerate(sentences):
            sentence.id, sentence.document = f"{document}:{number}", document
        if sentences:
            yield Corpus.from_sentences(str(path), sentences, own_tokens=False)


def parse_brat(text: str, lines: list[str], source: str, options: ReadOptions) -> list[Sentence]:
    mentions = list(_mentions(lines, source))
    # Offsets count the text as the annotator's tool saw it, which later tools may have changed.
    plain = text.replace("\r\n", "\n").replace("\r", "\n")
    versions = [
        text,
        plain,
        plain.replace("\n", "\r\n"),
        " " + text,
        re.sub(r"(?<! ) +\n", "\n", plain),
    ]
    text = max(versions, key=lambda version: sum(mention.fits(version) for mention in mentions))
    spans = [_span(mention, text, options) for mention in mentions]
    breaks = (found.start() for found in re.finditer(r"[\r\n]", text))
    return cut_sentences(text, tokenize_around(text, spans), dict.fromkeys(spans), breaks)


def _mentions(lines: list[str], source: str) -> Iterator[_Mention]:
    for number, line in enumerate(map(str.strip, lines), 1):
        where = f"{source}, line {number}"
        if found := _MENTION.fullmatch(line):
            edges = list(map(int, re.findall(r"[0-9]+", found[2])))
            pieces = sorted(zip(edges[::2], edges[1::2], strict=True))
            yield _Mention(where, found[1], pieces, found[3] or "")
        elif line and not _OTHER_ANNOTATION.match(line):
            raise InputError(
                f"{where}: {quoted(line)} is not a brat annotation. A mention is written as "
                "T1, a tab, the type, start and end, a tab and the text."
            )


def _span(mention: _Mention, text: str, options: ReadOptions) -> Span:
    span = Span(mention.pieces[0][0], max(end for _, end in mention.pieces), mention.label)
    check_extent(text, span, mention.where)
    if not mention.fits(text):
        raise InputError(
            f"{mention.where}: the mention is {quoted(mention.text)}, but the text at its offsets "
            f"is {quoted(text[span.start : span.end])}. Restore the .txt file that was annotated."
        )
    gaps = (text[left[1] : right[0]] for left, right in pairwise(mention.pieces))
    if any(map(str.strip, gaps)) and not options.cover_gaps:
        raise InputError(
            f"{mention.where}: {quoted(mention.text)} is discontinuous. To score it from its "
            f"first character to its last, pass {setting('cover_gaps', True)}."
        )
    return span
