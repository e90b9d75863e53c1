"""Times spanscore beside its peers, in one run. See docs/reference/performance.md.

It needs the development environment, and in $SPANSCORE_DATA a folder `predictions` with two
two-column files of predictions for the crossner/conll2003 test split.
"""

import os
import platform
from typing import Annotated

import typer
from timings import annotators, commands, frames, functions, models, records
from timings.measuring import Data

PARTS = {
    part.__name__: part
    for module in (annotators, commands, frames, functions, models, records)
    for part in module.PARTS
}


def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    """Print a Markdown table. Run it on an idle machine."""
    if "SPANSCORE_DATA" not in os.environ or set(parts or ()) - PARTS.keys():
        raise typer.BadParameter(f"Set SPANSCORE_DATA, and choose from {', '.join(PARTS)}.")
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| spanscore | Time | Against | Time | Ratio |\n|---|---:|---|---:|---:|")
    data = Data()
    for name in parts or PARTS:
        for task, ours, peer, theirs in PARTS[name](data):
            ratio = theirs / ours
            shown = f"{ratio:.0%}" if "products" in peer else f"{ratio:,.1f}x"
            print(f"| {task} | {ours:.3g} s | {peer} | {theirs:,.2f} s | {shown} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
