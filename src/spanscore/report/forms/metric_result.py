"""A metric module's result on its Space: the main score, each type, and the sentences."""

from __future__ import annotations

import pprint
from typing import Any

from spanscore.analysis.resampling import Sampling
from spanscore.errors import silence
from spanscore.evaluation.evaluation import Evaluation
from spanscore.report.html_report import render_leaks, render_sentences
from spanscore.report.views.templates import fill
from spanscore.scoring.scores import figure_name
from spanscore.tables import Cell, Table, percent

_LONGEST_SNIPPET = 4000


def show_result(metric: Any, inputs: dict[str, Any], options: dict[str, Any]) -> tuple[str, Any]:
    """HTML, and the result that it shows. `inputs` may have tokens that only the page uses."""
    taken = metric.definition.all_inputs
    arguments = {name: rows for name, rows in inputs.items() if name in taken} | options
    result = metric.compute(**arguments)
    figures = {key: value for key, value in result.items() if isinstance(value, (int, float))}
    main = next(
        key for end in ("_f_beta", "_f1", "mention_leak") for key in figures if key.endswith(end)
    )
    html = fill(
        "space_result.html",
        figures=[(_heading(key), _shown(figures[key])) for key in dict.fromkeys([main, *figures])],
        table=_per_type(result),
        signature=result.get("signature"),
        sentences=_sentences(metric, inputs, options),
        snippet=_snippet(metric.name, arguments),
    )
    return html, result


def _heading(key: str) -> str:
    return "F1" if key == "f1" else figure_name(key).replace("f beta", "F-beta")


def _shown(value: float) -> Cell:
    return value if isinstance(value, int) else percent(value)


def _per_type(result: dict[str, Any]) -> Table | None:
    parts = result.get("per_type", {}) if "mention_leak" in result else result
    types = {
        name: {key: value for key, value in figures.items() if not isinstance(value, dict)}
        for name, figures in parts.items()
        if isinstance(figures, dict)
    }
    if not types:
        return None
    rows = [[name, *map(_shown, figures.values())] for name, figures in types.items()]
    return Table(["type", *map(_heading, next(iter(types.values())))], rows)


def _sentences(metric: Any, inputs: dict[str, Any], options: dict[str, Any]) -> str:
    """Masks are not paired with mentions, so for them the page shows the leaks."""
    settings = metric.definition.parse(options)
    texts = inputs.get("texts")
    text = {"texts": texts} if texts else {"tokens": inputs.get("tokens")}
    with silence():  # the result has warned
        evaluation: Evaluation = metric.definition.evaluate(
            settings, inputs["references"], inputs["predictions"], **text
        )
        if metric.name != "redaction":
            return render_sentences(evaluation)
        found = evaluation.redaction(evaluation.scores, settings.sensitive, Sampling(resamples=0))
        return render_leaks(found.leaks)


def _snippet(name: str, arguments: dict[str, Any]) -> str | None:
    shown = (pprint.pformat(value, width=88, compact=True) for value in arguments.values())
    lines = [
        f"    {key}={text.replace(chr(10), chr(10) + ' ' * 8)},"
        for key, text in zip(arguments, shown, strict=True)
    ]
    head = ["import spanscore", "", f'metric = spanscore.load_metric("{name}")']
    snippet = "\n".join([*head, "result = metric.compute(", *lines, ")", "print(result)"])
    return snippet if len(snippet) <= _LONGEST_SNIPPET else None
