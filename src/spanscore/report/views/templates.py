"""Fills a template, with the styles and scripts inside it, so that the page needs no network."""

from __future__ import annotations

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from spanscore._version import __version__
from spanscore.report.views.scores import Link, on_axis
from spanscore.report.views.sentences import embedded
from spanscore.tables import Figure, percent, percent_range, printable

ASSETS = Path(__file__).parents[1] / "assets"
# Each script may use those before it.
_SCRIPTS = (
    "data",
    "address",
    "marks",
    "sentence",
    "browser",
    "errors",
    "differences",
    "threshold",
    "suspects",
    "tables",
    "main",
)
_STYLES = ("page", "tables", "charts", "sentences")


def render(template: str, **values: Any) -> str:
    """A whole page."""
    script = '"use strict";\n' + _joined("scripts/{}.js", _SCRIPTS)
    return fill(
        template,
        version=__version__,
        style=_joined("styles/{}.css", _STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **values,
    )


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "embedded": embedded,
        "percent": percent,
        "range": lambda interval: percent_range(*interval),
        "running": lambda text: printable(re.sub(r"\s+", " ", text)),
        "text": lambda value: printable(str(value)),
    }
    environment.globals["on_axis"] = on_axis
    environment.tests["link"] = lambda cell: isinstance(cell, Link)
    environment.tests["figure"] = lambda cell: isinstance(cell, Figure)
    return environment


def _joined(pattern: str, names: tuple[str, ...]) -> str:
    return "\n".join((ASSETS / pattern.format(name)).read_text("utf-8") for name in names)
