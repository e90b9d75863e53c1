"""`spanscore data`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from spanscore.analysis.transforms import DEFAULT_SHARE, TRANSFORMS, transform
from spanscore.annotation.corpus import Corpus
from spanscore.cli.console import Output, say, show
from spanscore.cli.flags import Given, with_flags
from spanscore.corpora.catalogue import CATALOGUE, find_dataset, find_datasets, find_sources
from spanscore.corpora.inspection import (
    ill_formed_tags,
    statistics_of,
    statistics_tables,
    well_formed,
)
from spanscore.corpora.request import DATASET, DataRequest
from spanscore.corpora.source import SPLITS
from spanscore.errors import InputError, counted, listing, warn
from spanscore.formats.reading import ReadOptions
from spanscore.formats.replacing import check_replaceable
from spanscore.formats.writing import FORMATS, write_corpus
from spanscore.protocols.protocol import PROTOCOLS
from spanscore.runner.familiarity import FAMILIARITY, FamiliaritySettings, familiarity_of
from spanscore.scoring.options import REPAIRS, SCHEME, Options
from spanscore.settings import SWITCH, Settings, one_of, option
from spanscore.tables import Table, printable
from spanscore.training.data import flat_sentences

Data = Annotated[str, typer.Argument(help="A dataset, a file, a brat folder or hf:owner/name.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is at OUT.")]
To = Annotated[str | None, typer.Option(help=f"{', '.join(FORMATS)}. Default: by OUT's ending.")]

_DATA = (*DATASET, ReadOptions.group())
_TAGS = Options.group().only("scheme", "suffix", "ignore").titled("Tags")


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
        False, SWITCH, "Allow dropping nested mentions, or merging neighbours in IO."
    )


@with_flags(*(group.only("data_dir", "ontology") for group in DATASET), Output.group())
def list_data(
    name: Annotated[str | None, typer.Argument(help="A dataset whose corpora to list.")] = None,
    *,
    given: Given,
) -> None:
    """List the datasets, or the corpora and splits of one.

    spanscore data list
    spanscore data list crossner
    """
    form = Output.parse(given).name()
    if name is None:
        columns = ["name", "configs", "main score", "licence"]
        rows = [
            [
                n,
                ", ".join(c for c in e.all_configs if c != "default"),
                f"{PROTOCOLS[n].main_average} F1",
                e.licence,
            ]
            for n, e in CATALOGUE.items()
        ]
    else:
        columns = ["name", "splits"]
        datasets = find_datasets(name, DataRequest.parse(given))
        rows = [[dataset.name, ", ".join(filter(None, dataset.openers))] for dataset in datasets]
    show([Table(columns, rows)], [dict(zip(columns, row, strict=True)) for row in rows], form)


@with_flags(*_DATA, _TAGS, Output.group())
def stats_data(data: Data, *, given: Given) -> None:
    """Count sentences, tokens and mentions.

    spanscore data stats crossner/ai --split train
    spanscore data stats annotations.jsonl --json
    """
    form, request = Output.parse(given).name(), DataRequest.parse(given)
    sources = find_sources([data], request)
    values = [statistics_of(source, _tag_options(given), request) for source in sources]
    show([table for value in values for table in statistics_tables(value)], values, form)


@with_flags(_TAGS, *_DATA, Output.group().only("json"))
def validate_data(data: Data, *, given: Given) -> None:
    """List every ill-formed tag with its line. Exits with 2 if there is one.

    spanscore data validate train.conll
    spanscore data validate train.conll --scheme IOBES
    """
    form, found = Output.parse(given).name(), 0
    for source in find_sources([data], DataRequest.parse(given)):
        problems = list(ill_formed_tags(source, _tag_options(given)))
        found += len(problems)
        if form == "json":
            show([], [{"dataset": source.name, "valid": not problems, "problems": problems}], form)
        else:
            print("\n".join(map(printable, problems or [f"{source.name} is valid."])))
    if found:
        raise InputError(
            f"{data} has {counted(found, 'ill-formed tag')}. Correct them, or name the --scheme."
        )


@with_flags(Conversion.group(), *_DATA)
def convert_data(
    data: Data,
    out: Annotated[Path, typer.Argument(help="The file to write.")],
    to: To = None,
    overwrite: Overwrite = False,
    *,
    given: Given,
) -> None:
    """Write data in another format or tag scheme.

    spanscore data convert brat-folder corpus.jsonl
    spanscore data convert train.conll train.bioes --scheme IOBES
    """
    how, request = Conversion.parse(given), DataRequest.parse(given)
    source = find_dataset(data, request).source(request.split)
    check_replaceable(out, False, overwrite)
    options = Options().stating(scheme=how.from_scheme, repair_references=how.repair)
    corpus = well_formed(source, options)
    write_corpus(corpus, out, to, None if how.scheme == "auto" else how.scheme, how.lossy)
    say(f"Wrote {counted(len(corpus), 'sentence')} to {out}")


@with_flags(*(group.without("split") for group in _DATA))
def transform_data(
    data: Annotated[
        str, typer.Argument(help="A dataset, a folder of split files, or a training file.")
    ],
    out: Annotated[Path, typer.Argument(help="The folder to write a file per split to.")],
    name: Annotated[str, typer.Option("--transform", help=", ".join(TRANSFORMS))],
    share: Annotated[float, typer.Option(help="The share that a reduction keeps.")] = DEFAULT_SHARE,
    seed: Annotated[int, typer.Option(help="The seed.")] = 0,
    to: Annotated[str, typer.Option(help=", ".join(FORMATS))] = "jsonl",
    overwrite: Overwrite = False,
    *,
    given: Given,
) -> None:
    """Apply a randomization test to every split of a corpus.

    spanscore data transform demo permuted --transform name-permutation
    spanscore data transform corpus-folder half --transform context-reduction --share 0.5
    """
    dataset = find_dataset(data, DataRequest.parse(given))
    splits = {split or "train": flat_sentences(dataset.source(split)) for split in dataset.openers}
    paths = {split: out / f"{split}.{to}" for split in (*SPLITS, *splits)}
    for path in paths.values():
        check_replaceable(path, False, overwrite)
    for split, sentences in transform(splits, name, seed, share).items():
        write_corpus(Corpus.from_sentences(split, sentences), paths[split], to)
    if stale := [path for split, path in paths.items() if split not in splits and path.exists()]:
        warn(f"{listing(stale)} did not come from this data. Remove it before you use {out}.")
    say(f"Wrote {', '.join(splits)} to {out}")


@with_flags(*FAMILIARITY, Output.group())
def familiarity_data(
    train: Annotated[str, typer.Argument(help="Training data, or a JSON file of types' counts.")],
    test: Annotated[str, typer.Argument(help="Test data, or a JSON file that lists types.")],
    *,
    given: Given,
) -> None:
    """Measure how close the test types are to the training types.

    spanscore data familiarity crossner/conll2003 crossner/ai
    spanscore data familiarity counts.json mit/movie --k 500 --json
    """
    form = Output.parse(given).name()
    result = familiarity_of(train, test, FamiliaritySettings.parse(given))
    show(result.tables(), [result.to_dict()], form)


def _tag_options(given: Given) -> Options:
    return Options.parse(given).without("labels")  # the reader has applied them
