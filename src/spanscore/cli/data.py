"""`spanscore data`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.analysis.transforms import DEFAULT_SHARE, TRANSFORMS, transform
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.schemes import scheme_name
from spanscore.cli import flags
from spanscore.cli.console import output_format, say, show
from spanscore.corpora.catalogue import (
    CATALOGUE,
    DataRequest,
    find_dataset,
    find_datasets,
    find_sources,
)
from spanscore.corpora.inspection import (
    ill_formed_tags,
    statistics_of,
    statistics_tables,
    well_formed,
)
from spanscore.corpora.source import SPLITS
from spanscore.errors import InputError, counted, listing, warn
from spanscore.formats.writing import FORMATS, write_corpus
from spanscore.protocols.protocol import PROTOCOLS
from spanscore.scoring.options import Options
from spanscore.tables import Table, printable
from spanscore.training.data import flat_sentences

Data = Annotated[str, typer.Argument(help="A dataset, a file, a brat folder or hf:owner/name.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is at OUT.")]
To = Annotated[str | None, typer.Option(help=f"{', '.join(FORMATS)}. Default: by OUT's ending.")]

_TAGS = flags.SCORING.only("scheme", "suffix", "ignore")


@flags.with_flags(flags.DATA.only("data_dir", "ontology"), flags.OUTPUT)
def list_data(
    name: Annotated[str | None, typer.Argument(help="A dataset whose corpora to list.")] = None,
    *,
    given: flags.Given,
) -> None:
    """List the datasets, or the corpora and splits of one."""
    form = output_format(given)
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


@flags.with_flags(flags.DATA, flags.FILES, _TAGS, flags.OUTPUT)
def stats_data(data: Data, *, given: flags.Given) -> None:
    """Count sentences, tokens and mentions."""
    form, request = output_format(given), DataRequest.parse(given)
    sources = find_sources([data], given.get("split"), request)
    values = [statistics_of(source, _tag_options(given), request) for source in sources]
    show([table for value in values for table in statistics_tables(value)], values, form)


@flags.with_flags(flags.DATA, flags.FILES, _TAGS, flags.OUTPUT.only("json"))
def validate_data(data: Data, *, given: flags.Given) -> None:
    """List every ill-formed tag with its line. Exits with 2 if there is one."""
    form, found = output_format(given), 0
    for source in find_sources([data], given.get("split"), DataRequest.parse(given)):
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


@flags.with_flags(
    flags.Group(
        "Tags",
        [
            flags.Flag(
                "scheme", str, "The scheme to write. Default: IOB2, or spans in JSON and Parquet."
            ),
            flags.Flag("from_scheme", str, "The scheme of DATA. Default: auto."),
            flags.Flag(
                "repair", str, "For ill-formed tags in DATA: conlleval (default), discard or error."
            ),
            flags.Flag(
                "lossy", bool, "Allow dropping nested mentions, or merging neighbours in IO."
            ),
        ],
    ),
    flags.DATA,
    flags.FILES,
)
def convert_data(
    data: Data,
    out: Annotated[Path, typer.Argument(help="The file to write.")],
    to: To = None,
    overwrite: Overwrite = False,
    *,
    given: flags.Given,
) -> None:
    """Write data in another format or tag scheme."""
    _check_free(out, overwrite)
    scheme = scheme_name(given.get("scheme", "auto"))
    source = find_dataset(data, DataRequest.parse(given)).source(given.get("split"))
    options = Options.parse(
        {"scheme": given.get("from_scheme"), "repair_references": given.get("repair")}
    )
    corpus = well_formed(source, options)
    write_corpus(corpus, out, to, None if scheme == "auto" else scheme, bool(given.get("lossy")))
    say(f"Wrote {counted(len(corpus), 'sentence')} to {out}")


@flags.with_flags(flags.DATA.without("split"), flags.FILES)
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
    given: flags.Given,
) -> None:
    """Apply a randomization test to every split of a corpus."""
    dataset = find_dataset(data, DataRequest.parse(given))
    splits = {split or "train": flat_sentences(dataset.source(split)) for split in dataset.openers}
    paths = {split: out / f"{split}.{to}" for split in (*SPLITS, *splits)}
    for path in paths.values():
        _check_free(path, overwrite)
    for split, sentences in transform(splits, name, seed, share).items():
        write_corpus(Corpus.from_sentences(split, sentences), paths[split], to)
    if stale := [path for split, path in paths.items() if split not in splits and path.exists()]:
        warn(f"{listing(stale)} did not come from this data. Remove it before you use {out}.")
    say(f"Wrote {', '.join(splits)} to {out}")


def _tag_options(given: flags.Given) -> Options:
    return Options.parse(
        {name: given[name] for name in ("scheme", "suffix", "ignore") if name in given}
    )


def _check_free(path: Path, overwrite: bool) -> None:
    if path.is_dir() or (path.exists() and not overwrite):
        raise InputError(
            f"{path} exists. Choose another name, or pass --overwrite to replace a file."
        )
