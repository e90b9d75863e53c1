"""Writes a file or a folder with its corrections, and proves that it reads as was meant."""

from __future__ import annotations

import gzip
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path
from tempfile import TemporaryDirectory

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, listing, quoted, silence, warn
from spanscore.formats.atomic import atomic_path
from spanscore.formats.files import read_whole
from spanscore.formats.folders import is_glob, name_in, suffix_of
from spanscore.formats.infer.planning import complete, recognise, recognise_parts
from spanscore.formats.infer.sides import part_plans
from spanscore.formats.patching.brat import patched_annotations
from spanscore.formats.patching.corrections import Correction
from spanscore.formats.patching.edits import ExactText
from spanscore.formats.patching.records import has_plain_records, json_edits, sheet_edits
from spanscore.formats.patching.tags import column_edits
from spanscore.formats.plan import ReadPlan
from spanscore.formats.replacing import check_replaceable
from spanscore.formats.standoff.brat import text_beside
from spanscore.formats.text import TextFile
from spanscore.formats.writing import format_by_ending, write_chunks


def write_patched(
    plan: ReadPlan | None, corpus: Corpus, fixes: Sequence[Correction], out: Path, overwrite: bool
) -> None:
    """As a copy of the user's files where that can be done, and otherwise as a conversion."""
    with silence():  # reading them has said it all
        parts = [] if not plan else list(map(complete, part_plans(plan) if plan.parts else [plan]))
    wanted = format_by_ending(out)
    if plan and all(map(_kind_of, parts)):
        is_alike = suffix_of(out) == suffix_of(plan.file.path) or wanted == _kind_of(parts[0])
        if not wanted or (is_alike and plan.file.path.is_file()):
            _write_copy(plan, parts, corpus, fixes, out, overwrite)
            return
    if not wanted:
        raise InputError(
            f"{corpus.source} cannot be written in its own format. End {out} in .jsonl, .parquet, "
            ".csv or .conll."
        )
    check_replaceable(out, False, overwrite)
    corrected = _corrected(corpus, fixes)
    dropped = write_chunks(lambda: iter([corrected]), out, plan=plan)[1]
    warn(
        f"{out} is written as `data convert` would, and not in the layout of {corpus.source}."
        + (f" It cannot hold {listing(dropped)}." if dropped else "")
    )


def _kind_of(plan: ReadPlan) -> str | None:
    """What a writer would call a file that can be edited."""
    if plan.format.name == "brat":
        return "brat"
    if plan.format.name in ("csv", "span-csv"):
        return "csv" if plan.layout or plan.shape else None
    if plan.layout:
        return "conll"
    if plan.records and has_plain_records(plan):
        return "jsonl" if plan.records.word == "line" else "json"
    return None


def _corrected(corpus: Corpus, fixes: Iterable[Correction]) -> Corpus:
    rows = [replace(row, tags=None) for row in corpus.sentences()]
    for fix in fixes:
        row = rows[fix.sentence]
        if row.text is not None:
            fix = fix.cut_anew()
            row.tokens = [fix.text[start:end] for start, end in fix.tokens]
        row.spans = fix.on_tokens(fix.after)
    return Corpus.from_sentences(corpus.source, rows)


def _write_copy(
    plan: ReadPlan,
    parts: list[ReadPlan],
    corpus: Corpus,
    fixes: Sequence[Correction],
    out: Path,
    overwrite: bool,
) -> None:
    root, targets = _targets(plan, out)
    for target in targets.values():
        check_replaceable(target, False, overwrite)
    patched = {path: data for part in parts for path, data in _patched(part, corpus, fixes)}
    with TemporaryDirectory() as folder:
        staged = {path: Path(folder, path.relative_to(root)) for path in targets}
        for path, copy in staged.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            data = patched[path] if path in patched else b"".join(TextFile(path).byte_blocks())
            copy.write_bytes(
                gzip.compress(data, mtime=0) if targets[path].suffix == ".gz" else data
            )
        if plan.parts:
            again = recognise_parts(
                Path(folder), tuple(map(staged.__getitem__, plan.parts)), plan.options
            )
        else:
            again = recognise(staged.get(plan.file.path, Path(folder)), plan.options)
        _check_reads_as_meant(again, corpus, fixes)
        for path, target in targets.items():
            with atomic_path(target) as partial:
                shutil.copyfile(staged[path], partial)
    if out.is_dir() and (others := sorted(set(_files_below(out)) - set(targets.values()))):
        warn(f"{listing(others, 4)} did not come from this data. Remove it before you use {out}.")


def _targets(plan: ReadPlan, out: Path) -> tuple[Path, dict[Path, Path]]:
    """The folder that the data is in, and where the copy of each of its files goes."""
    root = plan.file.path
    if root.is_file() and plan.format.name != "brat":
        return root.parent, {root: out}
    if root.is_file():
        text = text_beside(root)
        if suffix_of(out) == ".ann":
            return root.parent, {root: out, text: out.with_name(f"{name_in(out.parent, out)}.txt")}
        return root.parent, {root: out / root.name, text: out / text.name}
    while is_glob(root):
        root = root.parent
    if plan.file.is_folder and root.resolve() in (out.resolve(), *out.resolve().parents):
        raise InputError(f"{out} is in {root}, which is an input. Write elsewhere.")
    files = plan.parts or _files_below(root)
    return root, {path: out / path.relative_to(root) for path in files}


def _files_below(folder: Path) -> list[Path]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return [folder / path for path in paths if not any(name[0] == "." for name in path.parts)]


def _patched(
    plan: ReadPlan, corpus: Corpus, fixes: Sequence[Correction]
) -> Iterator[tuple[Path, bytes]]:
    if plan.format.name == "brat":
        yield from patched_annotations(plan, corpus, fixes)
        return
    fixes = [fix for fix in fixes if not corpus.files or corpus.files[fix.sentence] == plan.source]
    if not fixes:
        return
    file = ExactText(plan.file.path, plan.options.encoding)
    if plan.layout:
        edits = column_edits(file, plan, plan.layout, fixes)
    else:
        assert plan.shape
        edits = (json_edits if plan.file.is_json else sheet_edits)(file, plan, plan.shape, fixes)
    yield file.path, file.encoded(edits)


def _check_reads_as_meant(again: ReadPlan, corpus: Corpus, fixes: Sequence[Correction]) -> None:
    meant = corpus.in_characters(corpus.spans)
    for fix in fixes:
        meant[fix.sentence] = fix.after
    wanted, found = _through_the_text(corpus, meant), None
    with silence(), suppress(InputError):
        copy = read_whole(again)
        found = _through_the_text(copy, copy.in_characters(copy.spans))
    if found and found.keys() == wanted.keys():
        return
    wrong = {wanted[mention] for mention in wanted.keys() - found.keys()} if found else set()
    places = (f"{fix.place}: {quoted(fix.text)}" for fix in fixes if fix.sentence in wrong)
    raise InputError(
        f"{next(places, 'The data')} would not read back as it was reviewed, since {corpus.source} "
        "cannot hold those mentions. Convert the data to a .jsonl file of spans, and patch that."
    )


def _through_the_text(corpus: Corpus, mentions: list[list[Span]]) -> dict[object, int]:
    """Each mention with its sentence, and the text's size. Whitespace does not count, since lines
    that a mention held together part when it is removed.
    """
    found: dict[object, int] = {}
    size = 0
    for index, ((text, _), spans) in enumerate(zip(corpus.spelt(), mentions, strict=True)):
        before = list(accumulate((not c.isspace() for c in text), initial=size)) if spans else []
        for span in spans:
            found[span.label, tuple(before[edge] for edge in chain(*span.fragments))] = index
        size += len("".join(text.split()))
    return found | {size: -1}
