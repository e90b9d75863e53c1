"""One self-contained HTML file for one run or several."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from spanscore._version import __version__
from spanscore.analysis.error_analysis import ErrorAnalysis
from spanscore.analysis.pairing import KINDS
from spanscore.annotation.arrays import offsets_of, split_rows
from spanscore.report.overview import columns_of, model_by_dataset, paired_tests
from spanscore.runs.run import Run, run_table, run_title
from spanscore.scoring.scores import figure_name
from spanscore.tables import Table, percent, percent_range, printable

_ASSETS = Path(__file__).with_name("assets")
_MOST_TYPE_ROWS = 200
_MOST_MATRIX_TYPES = 40


def render_report(runs: Sequence[Run], resamples: int = 1000, seed: int = 0) -> str:
    columns = columns_of(runs)
    # Of a system's seeds, the first is shown in detail and all count in the overview.
    shown = [(column, name, own) for column in columns for name, own in column.systems.items()]
    texts: dict[str, int] = {}
    sections, browsers = [], []
    for column, name, own in shown:
        run = own[0]
        label = f"{name} on {column.name}" + (f", seed {run._record.seed}" if len(own) > 1 else "")
        sections.append({"label": label, **_section(run, resamples, seed)})
        browsers.append(_browser_data(run, texts))
    data = (
        f'{{"kinds":{_embedded(KINDS)},"texts":[{",".join(texts)}],"runs":{_embedded(browsers)}}}'
    )
    script = (_ASSETS / "report.js").read_text("utf-8")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"percent": percent, "text": lambda value: printable(str(value))}
    several = len(runs) > 1
    return environment.get_template("report.html").render(
        title=f"{len(runs)} runs" if several else run_title(runs[0]),
        version=__version__,
        overview=model_by_dataset(columns) if several else None,
        tests=list(paired_tests(columns, 10 * resamples, seed)),
        mains=_on_axis([{**section["main"], "name": section["label"]} for section in sections]),
        sections=sections,
        style=(_ASSETS / "report.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data,
    )


def _section(run: Run, resamples: int, seed: int) -> dict[str, Any]:
    scores, intervals, errors = (
        run.scores,
        run.intervals(resamples=resamples, seed=seed),
        run.errors(),
    )

    def row(name: str, score: Any, interval: tuple[float, float]) -> dict[str, Any]:
        support = getattr(score, "support", "")
        return {
            "name": name,
            "score": score,
            "interval": interval,
            "range": percent_range(*interval),
            "support": support,
        }

    frequent = sorted(scores.per_type, key=lambda name: -scores.per_type[name].support)
    types = [
        row(n, scores.per_type[n], intervals.per_type[n]["f1"])
        for n in sorted(frequent[:_MOST_TYPE_ROWS])
    ]
    averages = [row(n, getattr(scores, n), own["f1"]) for n, own in intervals.averages.items()]
    main = getattr(scores, scores._evidence.main_average)
    return {
        "title": run_title(run),
        "scores": scores,
        "main": row(figure_name(scores.main.name), main, intervals.main),
        "method": intervals.method,
        "plot": _on_axis([*types, *averages]),
        "first_average": len(types),
        "hidden_types": len(frequent) - len(types),
        "notes": run_table(run).notes[1:-1],
        "kinds": errors.kinds,
        "confusion": _heat_map(errors),
        "slices": list(errors.slice_tables()),
        "frequent": replace(errors.frequent_table(), title=""),
    }


def _on_axis(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Rows with the positions of their marks, in percent of an axis that fits them."""
    low = min(
        np.floor(10 * min(min(row["interval"][0], row["score"].f1) for row in rows)) / 10, 0.9
    )

    def position(value: float) -> float:
        return round(100 * float((value - low) / (1 - low)), 2)

    marks = [[*map(position, row["interval"]), position(row["score"].f1)] for row in rows]
    ticks = [f"{100 * value:g}" for value in np.linspace(low, 1, 3).round(3)]
    return {
        "rows": [{**row, "marks": own} for row, own in zip(rows, marks, strict=True)],
        "ticks": ticks,
    }


def _heat_map(errors: ErrorAnalysis) -> dict[str, Any]:
    table: Table = errors.confusion_table(_MOST_MATRIX_TYPES)
    wrong = [c for r, row in enumerate(table.all_rows) for i, c in enumerate(row[1:]) if i != r]
    return {"table": table, "peak": max([1, *wrong])}


def _browser_data(run: Run, texts: dict[str, int]) -> dict[str, Any]:
    """Per sentence, flat rows of a kind and each side's start, end and type, which may be -1."""
    evaluation = run._evaluation
    corpus, pairing = evaluation.gold, evaluation.pairing
    columns = [pairing.kind]
    for side, rows in (
        (pairing.references, pairing.reference),
        (pairing.predictions, pairing.prediction),
    ):
        columns += [np.append(values, -1)[rows] for values in (side.start, side.end, side.type)]
    sentences = pairing.sentences()
    order = np.lexsort((np.maximum(columns[1], columns[4]), sentences))
    sizes = np.bincount(sentences, minlength=len(corpus)) * len(columns)
    pairs = split_rows(np.stack(columns, axis=1)[order].reshape(-1).tolist(), offsets_of(sizes))
    text = {
        "tokens": corpus.tokens() if corpus.words else None,
        "ids": corpus.ids,
        "separator": "" if corpus.is_character_level() else " ",
    }
    # Runs on the same data share one copy of its text.
    return {
        "text": texts.setdefault(_embedded(text), len(texts)),
        "types": pairing.references.types,
        "pairs": pairs,
    }


def _embedded(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
