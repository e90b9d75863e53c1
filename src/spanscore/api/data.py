"""The functions of `spanscore.data`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanscore.analysis import transforms
from spanscore.analysis.changes import CHANGES
from spanscore.analysis.transforms import DEFAULT_SHARE as DEFAULT_SHARE
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.api.arguments import Data, Location
from spanscore.corpora.catalogue import CATALOGUE, find_dataset, find_datasets, find_sources
from spanscore.corpora.inspection import (
    Findings,
    Statistics,
    Validation,
    statistics_of,
    validation_of,
    well_formed_chunks,
)
from spanscore.corpora.request import DATASET, DataRequest
from spanscore.corpora.source import SPLITS, Source
from spanscore.errors import counted, listing, warn
from spanscore.formats.patching.corrections import find_corrections
from spanscore.formats.reading import ReadOptions
from spanscore.formats.replacing import check_replaceable
from spanscore.formats.review_files import read_review
from spanscore.formats.writing import FORMATS as FORMATS
from spanscore.formats.writing import write_chunks, write_corpus
from spanscore.protocols.protocol import PROTOCOLS
from spanscore.scoring.options import REPAIRS, SCHEME, Options
from spanscore.settings import SWITCH, Settings, one_of, option, takes
from spanscore.tables import Cell, Table, Tabular
from spanscore.training.data import flat_sentences

if TYPE_CHECKING:
    from spanscore._keywords import (
        CatalogueKeywords,
        ConvertKeywords,
        PatchKeywords,
        StatsKeywords,
        TransformKeywords,
        Unpack,
    )


@dataclass(frozen=True)
class Conversion(Settings):
    TITLE = "Tags"
    SHOWS_DEFAULTS = False

    scheme: str = option("auto", SCHEME, "The scheme to write; unless set, IOB2 or spans.")
    from_scheme: str = option("auto", SCHEME, "The scheme of DATA.")
    repair: str = option(
        "conlleval", one_of(REPAIRS), "For ill-formed tags in DATA; conlleval unless set."
    )
    lossy: bool = option(
        False, SWITCH, "Allow changing or dropping the mentions that tags cannot hold."
    )


_DATA = (*DATASET, ReadOptions.group())
TRANSFORMS = transforms.TRANSFORMS + CHANGES
LISTING = tuple(group.only("data_dir", "ontology") for group in DATASET)
INSPECTING = (*_DATA, Options.group().only("scheme", "suffix", "ignore").titled("Tags"))
CONVERTING = (Conversion.group(), *_DATA)
PATCHING = tuple(group.without("limit") for group in _DATA)
TRANSFORMING = tuple(group.without("split") for group in _DATA)


class Catalogue(Findings):
    """The datasets that have a name, or the corpora of one of them."""

    def to_dict(self) -> dict[str, Any]:
        """The rows, under `datasets`."""
        return {"datasets": list(self.parts)}

    def tables(self) -> list[Table]:
        """One table, with a row for each."""
        return [Table(list(self.parts[0]), [list(row.values()) for row in self.parts])]


@dataclass(frozen=True, repr=False)
class Written(Tabular):
    """`sentences` counts those of each file. `dropped` names what the format could not hold."""

    sentences: dict[str, int]
    dropped: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """`sentences` and `dropped`, as plain values."""
        return asdict(self) | {"dropped": list(self.dropped)}

    def tables(self) -> list[Table]:
        """One table, with a row for each file."""
        rows: list[list[Cell]] = [[name, count] for name, count in self.sentences.items()]
        notes = [f"Dropped: {listing(self.dropped)}."] if self.dropped else []
        return [Table(["file", "sentences"], rows, notes=notes)]


@dataclass(frozen=True, repr=False)
class Patch(Tabular):
    """What a review changed.

    Attributes:
        reviewed: The number of sentences in the review.
        changed: The number of those whose mentions it changes.
        changes: For each mention, its `sentence` (the index) and `id`, and the `text`, `label`,
            `start` and `end` that it had `before` and has `after`. One side may be `None`.
    """

    reviewed: int
    changed: int
    changes: tuple[dict[str, Any], ...]

    def to_dict(self) -> dict[str, Any]:
        """The three attributes, as plain values."""
        return asdict(self) | {"changes": list(self.changes)}

    def tables(self) -> list[Table]:
        """One table, with a row for each mention that was added, removed or changed."""
        rows = [
            [
                change["sentence"],
                change["id"] or "",
                *map(_shown, (change["before"], change["after"])),
            ]
            for change in self.changes
        ]
        note = f"Changed {self.changed:,} of {counted(self.reviewed, 'reviewed sentence')}."
        return [Table(["sentence", "id", "before", "after"], rows, notes=[note])]


def _shown(mention: Mapping[str, Any] | None) -> str:
    return f"{mention['text']} ({mention['label']})" if mention else ""


@takes(*LISTING)
def catalogue(name: str | None = None, **options: Unpack[CatalogueKeywords]) -> Catalogue:
    """List the datasets that have a name, or the corpora and splits of one.

    Args:
        name: A dataset whose corpora to list.

    Returns:
        A row for each dataset or corpus.

    Example:
        >>> spanscore.data.catalogue("demo").to_dict()
        {'datasets': [{'name': 'demo', 'splits': 'train, validation, test'}]}
    """
    if name is None:
        return Catalogue(tuple(map(_catalogue_row, CATALOGUE)))
    datasets = find_datasets(name, DataRequest.parse(options))
    return Catalogue(
        tuple({"name": d.name, "splits": ", ".join(filter(None, d.openers))} for d in datasets)
    )


def _catalogue_row(name: str) -> dict[str, str]:
    entry = CATALOGUE[name]
    return {
        "name": name,
        "configs": ", ".join(config for config in entry.configs if config != "default"),
        "main score": f"{PROTOCOLS[name].main_average} F1",
        "licence": entry.licence,
    }


@takes(*INSPECTING)
def stats(data: Data, **options: Unpack[StatsKeywords]) -> Statistics:
    """Count sentences, tokens and mentions.

    Args:
        data: A dataset's name, a file, a folder, `hf:owner/name`, a `Dataset` or a list of records.

    Returns:
        The counts of each corpus that `data` stands for.

    Example:
        >>> records = [{"tokens": ["Ida", "left"], "ner_tags": ["B-PER", "O"]}]
        >>> spanscore.data.stats(records).to_dict()["types"]
        {'PER': 1}
    """
    request, tags = DataRequest.parse(options), _tag_options(options)
    sources = find_sources([data], request)
    return Statistics(tuple(statistics_of(source, tags, request) for source in sources))


@takes(*INSPECTING)
def validate(data: Data, **options: Unpack[StatsKeywords]) -> Validation:
    """Find every tag that is not of the scheme, or may not stand where it does.

    Args:
        data: As for `stats`.

    Returns:
        The problems, each with its place. Finding one raises no error.

    Example:
        >>> records = [{"tokens": ["Ida", "left"], "ner_tags": ["I-PER", "O"]}]
        >>> spanscore.data.validate(records, scheme="IOB2").valid
        False
    """
    sources, tags = find_sources([data], DataRequest.parse(options)), _tag_options(options)
    return Validation(tuple(validation_of(source, tags) for source in sources))


def _tag_options(given: Mapping[str, Any]) -> Options:
    return Options.parse(given).without("labels")  # the reader has applied them


@takes(*CONVERTING)
def convert(
    data: Data,
    out: Location,
    *,
    to: str | None = None,
    overwrite: bool = False,
    **options: Unpack[ConvertKeywords],
) -> Written:
    """Write data in another format or tag scheme, with the ids and fields that it can hold.

    Args:
        data: As for `stats`.
        out: The file to write.
        to: `conll`, `csv`, `json`, `jsonl` or `parquet`. Default: by the ending of `out`.
        overwrite: Replace the file at `out`, unless it is an input.

    Returns:
        The number of sentences, and the names of what was dropped.

    Example:
        >>> records = [{"tokens": ["Ida", "left"], "ner_tags": ["B-PER", "O"]}]
        >>> spanscore.data.convert(records, "ida.conll", scheme="IOBES").sentences
        {'ida.conll': 1}
    """
    how, source, path = Conversion.parse(options), _source_with_fields(data, options), Path(out)
    check_replaceable(path, False, overwrite)
    decoding = Options().stating(scheme=how.from_scheme, repair_references=how.repair)
    scheme = None if how.scheme == "auto" else how.scheme
    chunks = well_formed_chunks(source, decoding)
    size, dropped = write_chunks(chunks, path, to, scheme, how.lossy, source.plan)
    if dropped:
        warn(f"{path} cannot hold these, so they were dropped: {listing(dropped)}.")
    return Written({str(path): size}, tuple(dropped))


def _source_with_fields(data: Data, given: Mapping[str, Any]) -> Source:
    request = DataRequest.parse(given)
    request = replace(request, reading=replace(request.reading, keeps_fields=True))
    return find_dataset(data, request).source(request.split)


@takes(*PATCHING)
def patch(
    data: Data,
    reviewed: Location,
    *,
    out: Location,
    overwrite: bool = False,
    **options: Unpack[PatchKeywords],
) -> Patch:
    """Write the data with the mentions of its reviewed sentences in place of their own.

    In columns, sheets, JSON records and brat, every other byte stays. Other data is converted.

    Args:
        data: The data that the suspects or disputes were exported from.
        reviewed: What doccano or Label Studio exports after the review, or the report downloads.
        out: The file to write, or the folder if `data` is one.
        overwrite: Replace what is at `out`, unless it is an input.

    Returns:
        Each mention that was added, removed or changed.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("gold.txt").write_text("Ida B-LOC\\nleft O\\n")
        >>> _ = Path("reviewed.jsonl").write_text('{"text": "Ida left", "label": [[0, 3, "PER"]]}')
        >>> spanscore.data.patch("gold.txt", "reviewed.jsonl", out="fixed.txt").changed
        1
        >>> Path("fixed.txt").read_text()
        'Ida B-PER\\nleft O\\n'
    """
    from spanscore.formats.patching.files import write_patched

    source, review = _source_with_fields(data, options), read_review(Path(reviewed))
    corpus = source.whole()
    corrections = find_corrections(corpus, review)
    write_patched(source.plan, corpus, corrections, Path(out), overwrite)
    changes = tuple(change for correction in corrections for change in correction.described())
    return Patch(len(review), len(corrections), changes)


@takes(*TRANSFORMING)
def transform(
    data: Data,
    out: Location,
    *,
    transform: str,
    share: float = DEFAULT_SHARE,
    seed: int = 0,
    to: str = "jsonl",
    overwrite: bool = False,
    **options: Unpack[TransformKeywords],
) -> Written:
    """Change the names or the text of a corpus, and carry its mentions along.

    Args:
        data: A dataset, a folder of split files, or a training file.
        out: The folder to write a file per split to.
        transform: `name-permutation`, `mention-permutation`, `context-reduction` or
            `mention-reduction`; or one of the changes of `robustness`: `lower`, `upper`, `typos`
            or `names`.
        share: The share of the training split that a reduction keeps.
        seed: The seed of the random choices.
        to: The files' format, as for `convert`.
        overwrite: Replace the files in `out`, unless they are inputs.

    Returns:
        The number of sentences in each file.

    Example:
        >>> written = spanscore.data.transform("demo", "permuted", transform="name-permutation")
        >>> list(written.sentences)
        ['permuted/train.jsonl', 'permuted/validation.jsonl', 'permuted/test.jsonl']
    """
    dataset = find_dataset(data, DataRequest.parse(options))
    read = _whole_sentences if transform in CHANGES else flat_sentences
    splits = {split or "train": read(dataset.source(split)) for split in dataset.openers}
    paths = {split: Path(out, f"{split}.{to}") for split in (*SPLITS, *splits)}
    for path in paths.values():
        check_replaceable(path, False, overwrite)
    changed = transforms.transform(splits, transform, seed, share)
    for split, sentences in changed.items():
        write_corpus(Corpus.from_sentences(split, sentences), paths[split], to, lossy=True)
    if stale := [path for split, path in paths.items() if split not in splits and path.exists()]:
        warn(f"{listing(stale)} did not come from this data. Remove it before you use {out}.")
    return Written({str(paths[split]): len(sentences) for split, sentences in changed.items()})


def _whole_sentences(source: Source) -> list[Sentence]:
    """With nested and discontinuous mentions as they are."""
    corpus = source.whole()
    return [replace(row, tags=None) for row in corpus.sentences(corpus.spans)]
