"""`spanscore data`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.api import data as api
from spanscore.api.train_and_test import FAMILIARITY, OVERLAP, familiarity, overlap
from spanscore.cli.console import Output, say, show
from spanscore.cli.flags import Given, with_flags
from spanscore.errors import InputError, counted
from spanscore.tables import printable

Data = Annotated[str, typer.Argument(help="A dataset, a file, a folder or hf:owner/name.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is at OUT.")]
To = Annotated[
    str | None, typer.Option(help=f"{', '.join(api.FORMATS)}. Default: by OUT's ending.")
]


@with_flags(*api.LISTING, Output.group())
def list_data(
    name: Annotated[str | None, typer.Argument(help="A dataset whose corpora to list.")] = None,
    *,
    given: Given,
) -> None:
    """List the datasets, or the corpora and splits of one.

    spanscore data list
    spanscore data list crossner
    """
    form, options = _form_and_options(given)
    result = api.catalogue(name, **options)
    show(result.tables(), result.parts, form)


@with_flags(*api.INSPECTING, Output.group())
def stats_data(data: Data, *, given: Given) -> None:
    """Count sentences, tokens and mentions.

    spanscore data stats crossner/ai --split train
    spanscore data stats annotations.jsonl --json
    """
    form, options = _form_and_options(given)
    result = api.stats(data, **options)
    show(result.tables(), result.parts, form)


@with_flags(*api.INSPECTING, Output.group().only("json"))
def validate_data(data: Data, *, given: Given) -> None:
    """List every ill-formed tag with its line. Exits with 2 if there is one.

    spanscore data validate train.conll
    spanscore data validate train.conll --scheme IOBES
    """
    form, options = _form_and_options(given)
    result = api.validate(data, **options)
    if form == "json":
        show([], result.parts, form)
    else:
        for part in result.parts:
            print("\n".join(map(printable, part["problems"] or [f"{part['dataset']} is valid."])))
    if not result.valid:
        found = counted(len(result.problems), "ill-formed tag")
        raise InputError(f"{data} has {found}. Correct them, or name the --scheme.")


@with_flags(*api.CONVERTING)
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
    written = api.convert(data, out, to=to, overwrite=overwrite, **given)
    say(f"Wrote {counted(written.sentences[str(out)], 'sentence')} to {out}")


@with_flags(*api.PATCHING, Output.group())
def patch_data(
    data: Data,
    reviewed: Annotated[Path, typer.Argument(help="The export of doccano or Label Studio.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file or folder to write.")],
    overwrite: Overwrite = False,
    *,
    given: Given,
) -> None:
    """Put reviewed sentences back into the data, and keep every other byte.

    spanscore data patch train.conll reviewed.jsonl --out corrected.conll
    spanscore data patch brat-folder reviewed.json --out corrected-folder
    """
    form, options = _form_and_options(given)
    result = api.patch(data, reviewed, out=out, overwrite=overwrite, **options)
    say(f"Wrote {out}")
    show(result.tables(), [result.to_dict()], form)


@with_flags(*api.TRANSFORMING)
def transform_data(
    data: Annotated[
        str, typer.Argument(help="A dataset, a folder of split files, or a training file.")
    ],
    out: Annotated[Path, typer.Argument(help="The folder to write a file per split to.")],
    name: Annotated[str, typer.Option("--transform", help=", ".join(api.TRANSFORMS))],
    share: Annotated[
        float, typer.Option(help="The share that a reduction keeps.")
    ] = api.DEFAULT_SHARE,
    seed: Annotated[int, typer.Option(help="The seed.")] = 0,
    to: Annotated[str, typer.Option(help=", ".join(api.FORMATS))] = "jsonl",
    overwrite: Overwrite = False,
    *,
    given: Given,
) -> None:
    """Change the names or the text of a corpus, and carry its mentions along.

    spanscore data transform demo permuted --transform name-permutation
    spanscore data transform corpus-folder half --transform context-reduction --share 0.5
    """
    written = api.transform(
        data, out, transform=name, share=share, seed=seed, to=to, overwrite=overwrite, **given
    )
    say(f"Wrote {', '.join(Path(file).stem for file in written.sentences)} to {out}")


@with_flags(*OVERLAP, Output.group())
def overlap_data(
    train: Annotated[str, typer.Argument(help="Training data: a file, a dataset or a folder.")],
    test: Annotated[str, typer.Argument(help="Test data: a file, a dataset or a folder.")],
    *,
    given: Given,
) -> None:
    """Find the test sentences that are also in the training data.

    spanscore data overlap train.conll test.conll
    spanscore data overlap crossner/conll2003 crossner/conll2003 --json
    """
    form, options = _form_and_options(given)
    result = overlap(train, test, **options)
    show(result.tables(), [result.to_dict()], form)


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
    form, options = _form_and_options(given)
    result = familiarity(train, test, **options)
    show(result.tables(), [result.to_dict()], form)


def _form_and_options(given: Given) -> tuple[str, Given]:
    options = {name: value for name, value in given.items() if name not in Output.group().names}
    return Output.parse(given).name(), options
