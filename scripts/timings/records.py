"""Files of records and of standoff annotation, as whole processes against plain columns."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

from spanscore.annotation.corpus import Corpus, Sentence
from timings.measuring import COPIES, Data, Row, best_time

_DOCUMENT_SENTENCES = 15  # about those of a CoNLL-2003 article

Mention = tuple[int, int, str]


def _in_characters(row: Sentence) -> tuple[str, list[Mention]]:
    starts = list(accumulate((len(token) + 1 for token in row.tokens), initial=0))
    return " ".join(row.tokens), [(starts[s], starts[e] - 1, label) for s, e, label in row.spans]


def _columns(path: Path, rows: list[Sentence]) -> None:
    blocks = ("".join(map("{}\t{}\n".format, row.tokens, row.tags or ())) for row in rows)
    path.write_text("\n".join(blocks), "utf-8")


def _tags(path: Path, rows: list[Sentence]) -> None:
    records = ({"tokens": row.tokens, "ner_tags": row.tags} for row in rows)
    path.write_text("\n".join(map(json.dumps, records)))


def _characters(path: Path, rows: list[Sentence]) -> None:
    records = (
        {"text": text, "spans": [{"start": s, "end": e, "label": label} for s, e, label in spans]}
        for text, spans in map(_in_characters, rows)
    )
    path.write_text("\n".join(map(json.dumps, records)))


def _brat(path: Path, rows: list[Sentence]) -> None:
    path.mkdir()
    for first in range(0, len(rows), _DOCUMENT_SENTENCES):
        whole, lines = "", list[str]()
        for text, spans in map(_in_characters, rows[first : first + _DOCUMENT_SENTENCES]):
            for start, end, label in spans:
                place = f"{len(whole) + start} {len(whole) + end}"
                lines.append(f"T{len(lines) + 1}\t{label} {place}\t{text[start:end]}\n")
            whole += text + "\n"
        (path / f"{first:06}.txt").write_bytes(whole.encode())
        (path / f"{first:06}.ann").write_bytes("".join(lines).encode())


WRITERS: dict[str, Callable[[Path, list[Sentence]], None]] = {
    "plain columns": _columns,
    "JSON Lines of tags": _tags,
    "character offsets": _characters,
    "brat": _brat,
}


def write_inputs(data: Data, folder: Path) -> Iterator[tuple[str, list[Path]]]:
    sides = []
    for side in (0, 1):
        pairs = zip(data.column(side, 0), data.column(side), strict=True)
        corpus = Corpus.from_sentences("", [Sentence(words, tags=tags) for words, tags in pairs])
        sides.append(corpus.sentences() * COPIES)
    for name, write in WRITERS.items():
        paths = [folder / f"{write.__name__[1:]}-{side}" for side in ("gold", "predicted")]
        for path, rows in zip(paths, sides, strict=True):
            write(path, rows)
        yield name, paths


def records(data: Data) -> Iterator[Row]:
    command, times = Path(sys.executable).with_name("spanscore"), {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, paths in write_inputs(data, Path(scratch)):
            run = partial(subprocess.run, [command, "score", *paths], capture_output=True)
            times[name] = best_time(partial(run, check=True), 3)
    plain = times.pop("plain columns")
    for name, seconds in times.items():
        yield "spanscore score, plain columns", plain, f"itself on {name}", seconds


PARTS = (records,)
