"""`spanscore robustness`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.api import models as api
from spanscore.cli.console import Output, say, show
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.run import advice_to_resume
from spanscore.settings import among


@with_flags(*api.ROBUSTNESS, Output.group())
def robustness(
    model: Annotated[str, typer.Argument(help="A Hub name or a model folder.")],
    data: Annotated[str, typer.Argument(help="A dataset, a file or hf:owner/name.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder for the runs. Default: a new one in runs/."),
    ] = None,
    *,
    given: Given,
) -> None:
    """See how a model's score holds up when the text is changed.

    spanscore robustness dslim/bert-base-NER demo
    spanscore robustness ./my-model test.jsonl --changes lower,names --names names.json
    """
    name, options = Output.parse(given).name(), among(api.ROBUSTNESS, given)
    distributed = options.get("distributed", True)
    folder = out or api.new_run_folder(model, data, distributed)
    with advice_to_resume(folder):
        result = api.robustness(model, data, out=folder, progress=True, **options)
    if api.is_main_process(distributed):
        say(f"Saved the runs in {folder}")
        show(result.tables(), [result.to_dict()], name)
