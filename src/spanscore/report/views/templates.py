"""Fills a template, with the styles and scripts inside it, so that the page needs no network."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2

from spanscore._version import __version__
from spanscore.report.views.links import Link
from spanscore.scoring.scores import evidence_of
from spanscore.tables import Figure, percent, percent_range, printable

ASSETS = Path(__file__).parents[1] / "assets"
# Each script may use those before it.
_SCRIPTS = (
    "data",
    "marks",
    "sentence",
    "browser",
    "errors",
    "differences",
    "threshold",
    "suspects",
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
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "percent": percent,
        "range": lambda interval: percent_range(*interval),
        "text": lambda value: printable(str(value)),
    }
    environment.globals["evidence_of"] = evidence_of
    environment.tests["link"] = lambda cell: isinstance(cell, Link)
    environment.tests["figure"] = lambda cell: isinstance(cell, Figure)
    return environment.get_template(template).render(**values)


def _joined(pattern: str, names: tuple[str, ...]) -> str:
    return "\n".join((ASSETS / pattern.format(name)).read_text("utf-8") for name in names)
