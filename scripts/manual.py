"""What `make docs` adds to the pages in docs/: the README, the cards and the generated reference.

The functions named `on_...` are MkDocs hooks.
"""

import html
import inspect
import os
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe
import typer
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import spanscore
from spanscore.cli.main import build_app

ROOT = Path(__file__).resolve().parents[1]
SECTIONS = {
    "Guides": "docs/guides/*.md",
    "Reference": "docs/reference/*.md",
    "Metric cards": "metrics/*/README.md",
    "Dataset cards": "loaders/*/README.md",
}
OUTSIDE_DOCS = [
    "README.md",
    "CHANGELOG.md",
    "LICENSE",
    "metrics/*/README.md",
    "loaders/*/README.md",
    "src/spanscore/systems/llm/prompt.jinja",
]
LINK = re.compile(r"(?P<code>```.*?```|`.*?`)|(?<=\]\()[\w./-]+(?=[#)])", re.DOTALL)
EXAMPLE = re.compile(r"^( *)>>> .*(\n.+)*", re.MULTILINE)


def place_on_site(path: Path) -> str:
    name = path.resolve().relative_to(ROOT).as_posix()
    return "index.md" if name == "README.md" else name.removeprefix("docs/")


def on_config(config: MkDocsConfig) -> None:
    sections = (entry.items() for entry in config.nav or () if isinstance(entry, dict))
    for ((title, listed),) in sections:
        pages = map(place_on_site, sorted(ROOT.glob(SECTIONS[title])))
        listed += [page for page in pages if page not in listed]


def on_files(files: Files, config: MkDocsConfig) -> None:
    for pattern in OUTSIDE_DOCS:
        for path in ROOT.glob(pattern):
            files.append(File.generated(config, place_on_site(path), abs_src_path=str(path)))


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    """Links are written for the repository, where the README and the cards are outside docs/."""
    source = Path(str(page.file.abs_src_path))

    def link_on_site(link: re.Match[str]) -> str:
        if link["code"]:
            return link[0]
        target = place_on_site(source.parent / link[0])
        return os.path.relpath(target, Path(place_on_site(source)).parent)

    markdown = LINK.sub(link_on_site, markdown)
    if "<!-- generated: python -->" in markdown:
        markdown += "\n\n".join(python_reference())
    if "<!-- generated: commands -->" in markdown:
        command = typer.main.get_command(build_app())
        markdown += "\n".join(command_reference("spanscore", command))
    return markdown


def python_reference() -> Iterator[str]:
    items = {name: getattr(spanscore, name) for name in spanscore.__all__}
    del items["seqeval"]  # its reference is seqeval's
    for heading, belongs in (("Functions", inspect.isfunction), ("Classes", inspect.isclass)):
        yield f"## {heading}"
        yield from (f"::: spanscore.{name}" for name, item in items.items() if belongs(item))
    for module in filter(inspect.ismodule, items.values()):
        yield f"## `{module.__name__}`"
        yield from (f"::: {module.__name__}.{name}" for name in module.__all__)


def command_reference(name: str, command: Any) -> Iterator[str]:
    if hasattr(command, "commands"):
        for word, subcommand in command.commands.items():
            yield from command_reference(f"{name} {word}", subcommand)
        return
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    usage = [p.name.upper() + "..." * (p.nargs == -1) for p in arguments]
    usage = [word if p.required else f"[{word}]" for word, p in zip(usage, arguments, strict=True)]
    yield f"\n## `{name}`\n\n```text\n{' '.join([name, *usage])} [OPTIONS]\n```\n"
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        is_example = paragraph.startswith("spanscore ")
        yield f"```sh\n{paragraph}\n```\n" if is_example else f"{paragraph}\n"

    panels: dict[str, list[Any]] = {"Arguments": arguments}
    for flag in (p for p in command.params if p not in arguments):
        panels.setdefault(flag.rich_help_panel or "Options", []).append(flag)
    for title, parameters in panels.items():
        if parameters:
            yield f"\n| {title} | Meaning |\n|---|---|"
            yield from map(_row, parameters)


def _row(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        written = parameter.name.upper()
    else:
        written = " / ".join([*parameter.opts, *parameter.secondary_opts])
        written += "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
    meaning = html.escape(parameter.help or "", quote=False).replace("|", r"\|")
    return f"| `{written}` | {meaning} |"


class Docstrings(griffe.Extension):
    """Prepares the docstrings that mkdocstrings reads from the source."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        """Markdown would take an example's `>>>` for a quotation."""
        if obj.docstring:
            obj.docstring.value = EXAMPLE.sub(r"\1```pycon\n\g<0>\n\1```", obj.docstring.value)

    def on_function_instance(self, *, func: griffe.Function, **_: Any) -> None:
        """The source does not show the keywords that `takes` adds."""
        if not any(str(decorator.value).startswith("takes(") for decorator in func.decorators):
            return
        function = pkgutil.resolve_name(func.path)
        kind = griffe.ParameterKind
        func.parameters = griffe.Parameters(
            *(parameter for parameter in func.parameters if parameter.kind != kind.var_keyword),
            griffe.Parameter("options", kind=kind.var_keyword),
        )
        lines = [
            f"    {keyword} ({option.kind.annotation}): {html.escape(option.help, quote=False)}"
            for keyword, option in function.options.items()
        ]
        if func.docstring:
            func.docstring.value += "\n\nKeyword Args: Options\n" + "\n".join(lines)
