"""The entry point: finds the command, and turns errors into messages and exit codes."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import wraps
from typing import Annotated, Any

import typer

from spanscore._version import __version__
from spanscore.cli.console import GateFailed, reporting, say
from spanscore.cli.help import PlainSwitches, ShortHelp
from spanscore.errors import IncompleteRunError, InputError
from spanscore.inputs import sparing_inputs
from spanscore.startup import collection_paused

INCOMPLETE, BAD_INPUT, GATE_FAILED, INTERRUPTED, CLOSED_PIPE = 1, 2, 3, 130, 141

_COMMANDS = (
    "run",
    "score",
    "compare",
    "agree",
    "audit",
    "robustness",
    "train",
    "benchmark",
    "report",
    "app",
    "data",
)
_DATA_COMMANDS = (
    "list",
    "stats",
    "validate",
    "convert",
    "patch",
    "transform",
    "overlap",
    "familiarity",
)


class Command(ShortHelp):
    def invoke(self, context: Any) -> Any:
        if startup := context.find_object(ExitStack):
            startup.close()
        return super().invoke(context)


class _Commands(PlainSwitches, typer.core.TyperGroup):
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    is_process = arguments is None
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for name in ("HF_HUB_DISABLE_TELEMETRY", "TRANSFORMERS_NO_ADVISORY_WARNINGS"):
        os.environ.setdefault(name, "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    # Typer imports much as it reads the flags, so start-up lasts until the command is invoked.
    with ExitStack() as startup:
        startup.enter_context(collection_paused())
        if is_process:  # what was imported lasts as long as the process
            startup.callback(gc.freeze)
        app = build_app(arguments[0] if arguments else None)
        app(args=arguments, prog_name="spanscore", obj=startup)


def build_app(only: str | None = None) -> typer.Typer:
    """With the name of a command, only that one is imported, which keeps start-up short."""
    app = typer.Typer(
        cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
    )
    app.callback()(_root)
    for name in [only] if only in _COMMANDS else _COMMANDS:
        module = importlib.import_module(f"spanscore.cli.{name}")
        if name == "data":
            group = typer.Typer(
                cls=_Commands, no_args_is_help=True, help="List, check and convert data."
            )
            for subcommand in _DATA_COMMANDS:
                group.command(subcommand, cls=Command)(
                    guarded(getattr(module, f"{subcommand}_data"))
                )
            app.add_typer(group, name=name)
        else:
            app.command(name, cls=Command)(guarded(getattr(module, str(name))))
    return app


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            with reporting(), sparing_inputs(arguments):
                command(**arguments)
                sys.stdout.flush()
            return
        except GateFailed as error:
            say(str(error), "failed: ")
            raise typer.Exit(GATE_FAILED) from None
        except InputError as error:
            status, message = BAD_INPUT, str(error)
        except IncompleteRunError as error:
            status, message = INCOMPLETE, str(error)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(CLOSED_PIPE) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            status = BAD_INPUT
            advice = "Check the path or port, its permissions and the free space."
            message = f"{place}{error.strerror or error}. {advice}"
        except MemoryError:
            status, message = BAD_INPUT, "Out of memory. Split the input, or use --limit."
        except KeyboardInterrupt:
            say("Interrupted.")
            raise typer.Exit(INTERRUPTED) from None
        say(message, "error: ")
        raise typer.Exit(status)

    return run


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"spanscore {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Evaluate named entity recognition."""
