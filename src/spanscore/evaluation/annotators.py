"""Loads several annotators' work, from files or from Python, as one panel."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from spanscore.analysis.panel import Panel
from spanscore.annotation.arrays import offsets_of
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.folding import match_types
from spanscore.annotation.span_table import SpanTable
from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest
from spanscore.errors import InputError, counted, listing, quoted, setting, warn
from spanscore.evaluation.files import load_references
from spanscore.evaluation.ids import given_ids
from spanscore.evaluation.inputs import as_name, is_name, short_names
from spanscore.evaluation.line_up import AnnotatorRows, by_id, by_text, panel_of
from spanscore.evaluation.lists import check_tokens_or_texts, load_side
from spanscore.formats.columns.layout import BLANKS
from spanscore.formats.files import annotators_of, read_annotator
from spanscore.formats.plan import ANNOTATOR
from spanscore.formats.reading import ReadOptions
from spanscore.scoring.doubts import names_nothing
from spanscore.scoring.engine import Annotation
from spanscore.scoring.options import TAG_OPTIONS, Options
from spanscore.scoring.span_input import read_spans
from spanscore.scoring.tag_input import as_sentences, check_sizes
from spanscore.settings import Settings

# An annotator who marks nothing in so many sentences that another marked has probably stopped.
_TELLING_SENTENCES = 20


@dataclass(frozen=True)
class PanelSettings(Settings):
    data: DataRequest = DataRequest()
    options: Options = Options()


def load_panel(data: Any, settings: PanelSettings, tokens: Any = None, texts: Any = None) -> Panel:
    """`data` is one file of several annotators, a list of paths, or a mapping of names to data."""
    options = settings.options.stating(repair_references=settings.options.repair)
    options.check_match()
    layers, unseen = _load_layers(_named(data), settings, tokens, texts)
    text = [*layers.values(), *unseen]
    layers = {name: _without_blank_sentences(layer) for name, layer in layers.items()}
    layers = {name: layer for name, layer in layers.items() if len(layer.sentences)}
    if len(layers) < 2:
        raise InputError(f"Agreement needs two annotators, and has {listing(layers) or 'none'}.")
    if not any(corpus.tags for corpus, _ in layers.values()):
        settings.options.refuse(TAG_OPTIONS, "it is about tags, and these are spans")

    mentions, repairs, written = {}, {}, set[str]()
    for name, (corpus, _) in layers.items():
        side = "annotator" if corpus.source.endswith(name) else name  # messages name both
        annotation = Annotation.of(corpus.tags or corpus.spans, side, options)
        spans, decoding = annotation.decoded()
        mentions[name], repairs[name] = spans.renamed(annotation.scored_type), decoding.repairs
        written |= decoding.types
    panel = replace(panel_of(text, layers, mentions), repairs=repairs)
    if panel.readers.max() < 2:
        raise InputError(
            f"No two of {listing(layers)} have a sentence in common. Check that they annotated "
            "the same text, with the same sentence breaks."
        )
    _check_options(options, written)
    _check_annotators(panel)
    return panel


def _named(data: Any) -> dict[str, Any]:
    if hasattr(data, "items"):  # a mapping, or a data frame
        return {str(name): given for name, given in data.items()}
    paths = [data] if is_name(data) or not isinstance(data, Iterable) else list(data)
    if not all(map(is_name, paths)):
        raise InputError("Give a mapping of each annotator's name to their data, or paths.")
    if len(paths) == 1:  # perhaps a project's folder, with one inside for each annotator
        inside = sorted(Path(paths[0]).expanduser().glob("[!._]*"))
        paths = folders if len(folders := list(filter(Path.is_dir, inside))) > 1 else paths
    return dict(zip(short_names([str(Path(path)) for path in paths]), paths, strict=True))


def _load_layers(
    named: Mapping[str, Any], settings: PanelSettings, tokens: Any, texts: Any
) -> tuple[dict[str, AnnotatorRows], list[AnnotatorRows]]:
    """Each annotator's, and any that has sentences which nobody saw."""
    if len(named) > 1 and not any(map(_holds_records, named.values())):
        return _from_lists(named, settings, tokens, texts)
    if tokens is not None or texts is not None:
        raise InputError("Files and records bring their own text. Leave out tokens= and texts=.")
    if len(named) == 1:
        return _from_one_file(next(iter(named.values())), settings.data.reading), []
    corpora = {name: _read(name, given, settings.data) for name, given in named.items()}
    return by_text(_with_text(corpora)), []


def _holds_records(data: Any) -> bool:
    """As against a list of tags or spans for each sentence."""
    if is_name(data) or isinstance(data, Mapping) or hasattr(data, "column_names"):
        return True
    is_listed = isinstance(data, (list, tuple))
    return hasattr(data, "columns") or (is_listed and bool(data) and isinstance(data[0], Mapping))


def _read(name: str, data: Any, request: DataRequest) -> Corpus:
    if not _holds_records(data):
        raise InputError(f"{name} is a list of tags or spans, and others are not. Give all alike.")
    dataset = find_dataset(as_name(data, name) if is_name(data) else data, request)
    corpus = load_references(dataset.source(request.split))
    return corpus if is_name(data) else replace(corpus, source=name)


def _from_one_file(data: Any, reading: ReadOptions) -> dict[str, AnnotatorRows]:
    if not is_name(data):
        raise InputError("Agreement needs two annotators. Give each one's data under their name.")
    path = Path(os.path.expanduser(data))
    columns = known = annotators_of(path, reading)
    if reading.tag_column:
        asked = map(str.strip, reading.tag_column.split(","))
        columns = [ANNOTATOR + name if ANNOTATOR + name in known else name for name in asked]
    if len(set(columns)) < 2:
        raise InputError(
            f"{path} has one annotation, and agreement needs two. Give a file for each annotator, "
            f"or list their columns with {setting('tag_column', '2,3')}."
        )
    corpora = {
        column.removeprefix(ANNOTATOR): read_annotator(path, reading.stating(tag_column=column))
        for column in columns
    }
    has_ids = all(len(set(given_ids(corpus) or ())) == len(corpus) for corpus in corpora.values())
    if not has_ids:
        return by_text(_with_text(corpora))
    _check_copied_tasks(path, corpora)
    return by_id(corpora)


def _check_copied_tasks(path: Path, corpora: Mapping[str, Corpus]) -> None:
    """A text that was imported once for each annotator has another id each time."""
    readers = Counter(name for corpus in corpora.values() for name in corpus.ids or ())
    marked_by: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for annotator, corpus in corpora.items():
        lone = [at for at, name in enumerate(corpus.ids or ()) if readers[name] == 1]
        for tokens in corpus.select(lone).tokens() if lone and corpus.words else ():
            marked_by[tuple(tokens)].add(annotator)
    if copied := [text for text, names in marked_by.items() if len(names) > 1 and len(text) > 3]:
        warn(
            f"{path} has {counted(len(copied), 'text')} in several tasks, each with another "
            f"annotator, such as {quoted(' '.join(copied[0]))}. They count as different "
            "sentences. To compare them, give the copies one id."
        )


def _with_text(corpora: dict[str, Corpus]) -> dict[str, Corpus]:
    for name, corpus in corpora.items():
        if corpus.words is None:
            raise InputError(f"{name} has no text, so its sentences cannot be told apart. Add it.")
    return corpora


def _without_blank_sentences(layer: AnnotatorRows) -> AnnotatorRows:
    """In a table, an annotator's cells are empty where they did not look."""
    corpus, sentences = layer
    if not (tags := corpus.tags) or not any(blanks := [name in BLANKS for name in tags.names]):
        return layer
    filled = offsets_of(~np.array(blanks)[tags.ids])[corpus.offsets]
    seen = np.flatnonzero(np.diff(filled))
    return AnnotatorRows(corpus.select(seen.tolist()), sentences[seen])


def _from_lists(
    named: Mapping[str, Any], settings: PanelSettings, tokens: Any, texts: Any
) -> tuple[dict[str, AnnotatorRows], list[AnnotatorRows]]:
    """They pair by position, and `None` stands for a sentence that an annotator did not see."""
    check_tokens_or_texts(tokens, texts)
    reading = settings.data.reading
    reading.refuse(reading.stated - {"labels"}, "it is about files, and these are lists")
    given = {**named, "tokens=": tokens, "texts=": texts}
    lists = {name: as_sentences(rows, name) for name, rows in given.items() if rows is not None}
    check_sizes({name: len(rows) for name, rows in lists.items()})
    tokens, texts = lists.pop("tokens=", None), lists.pop("texts=", None)

    def layer(name: str, rows: list[Any]) -> AnnotatorRows:
        is_seen = [not (row is None or isinstance(row, float)) for row in rows]  # pandas has NaN
        seen, words = np.flatnonzero(is_seen), tokens
        if len(seen) < len(rows):  # blanks keep the sentences' numbers in messages
            rows, words = _blanked(rows, is_seen), tokens and _blanked(tokens, is_seen)
        if texts is None:
            corpus = replace(load_side(rows, name, settings.options, words), source=name)
        else:
            corpus = _on_texts(name, read_spans(rows, name, settings.options, texts), texts)
        return AnnotatorRows(
            corpus if len(seen) == len(rows) else corpus.select(seen.tolist()), seen
        )

    layers = {name: layer(name, rows) for name, rows in lists.items()}
    size = max(map(len, lists.values()))
    is_covered = len(np.unique(np.concatenate([seen for _, seen in layers.values()]))) == size
    return layers, [] if is_covered else [layer("data", [()] * size)]


def _blanked(rows: list[Any], is_kept: list[bool]) -> list[Any]:
    return [row if kept else () for row, kept in zip(rows, is_kept, strict=True)]


def _on_texts(name: str, spans: SpanTable, texts: list[str]) -> Corpus:
    records = [
        {"text": text, "spans": [span._asdict() for span in row]}
        for text, row in zip(texts, spans.rows(), strict=True)
    ]
    reading = ReadOptions().stating(offsets="characters", tag_column="spans")
    return _read(name, records, DataRequest(reading=reading))


def _check_options(options: Options, written: set[str]) -> None:
    renamed = dict(options.type_map)
    mapped = {renamed.get(name, name) for name in written}
    for option, names, present in (
        ("type_map", renamed, written),
        ("types", options.types or (), mapped),
        ("exclude_types", options.exclude_types, mapped),
    ):
        if absent := set(names) - present:
            warn(names_nothing(option, absent, filter(None, present)))


def _check_annotators(panel: Panel) -> None:
    for name, (mentions, seen) in panel.annotators.items():
        others = [one.within(seen) for other, one in panel.annotators.items() if other != name]
        theirs = frozenset().union(*(table.used_types() for table in others))
        if twins := match_types(mentions.used_types() - theirs, theirs - mentions.used_types()):
            pairs = listing(f"{quoted(old)} and {quoted(new)}" for old, new in twins.items())
            warn(
                f"These types of {name} and of the others count as different: {pairs}. If they "
                f"are the same, rename them with {setting('type_map')}."
            )
        last = mentions.sentence.max(initial=-1)
        later = [table.sentence[table.sentence > last] for table in others]
        if len(np.unique(max(later, key=len))) >= _TELLING_SENTENCES:
            unmarked = counted(int(seen[last + 1 :].sum()), "sentence")
            warn(
                f"{name} marked nothing in the last {unmarked}, where others marked much. If "
                f"{name} never saw them, take them out of that annotator's data."
            )
