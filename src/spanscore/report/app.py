"""`spanscore app`: upload or paste references and predictions, and get the report."""

from __future__ import annotations

import html
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanscore.annotation.schemes import SCHEMES
from spanscore.corpora.catalogue import find_dataset
from spanscore.errors import InputError
from spanscore.protocols.protocol import PROTOCOLS
from spanscore.report.html_report import render_report
from spanscore.report.serving import check_pasted, gr, page, with_messages
from spanscore.runs.prediction_files import score_predictions
from spanscore.runs.run import renamed
from spanscore.runs.settings import ScoreSettings
from spanscore.scoring.options import MATCHES, REPAIRS

_EXAMPLE = (
    "Ada B-PER\nLovelace I-PER\nvisited O\nTurin B-LOC\n\nThe O\nBBC B-ORG\nsang O\n",
    "Ada B-PER\nLovelace I-PER\nvisited O\nTurin B-ORG\n\nThe B-ORG\nBBC I-ORG\nsang O\n",
)
_CHOICES = {
    "match": MATCHES,
    "repair": ("default", *REPAIRS),
    "scheme": ("auto", *SCHEMES),
    "protocol": tuple(name for name in PROTOCOLS if name != "demo"),
}


def build_app() -> Any:
    with page("spanscore") as app:
        gr.Markdown(
            "# spanscore\nScore named entity predictions. Paste or upload column files, CSV, JSON "
            "Lines or Parquet. If one file holds both tag columns, leave the predictions empty."
        )
        inputs: list[Any] = []
        with gr.Row():
            for side in ("References", "Predictions"):
                with gr.Column():
                    text = gr.Textbox(
                        label=side, lines=8, max_lines=8, placeholder="Ada B-PER\nwrote O"
                    )
                    inputs += [
                        text,
                        gr.File(label=f"or a file of {side.lower()}", type="binary", height=140),
                    ]
        with gr.Row():
            inputs += [
                gr.Dropdown(list(values), label=name.title()) for name, values in _CHOICES.items()
            ]
            inputs.append(gr.Textbox(label="Exclude types", placeholder="misc, other"))
            inputs.append(gr.Textbox(label="Encoding", placeholder="utf-8"))
        with gr.Row():
            example, button = gr.Button("Fill in an example"), gr.Button("Score", variant="primary")
        outputs = [
            gr.HTML(elem_id="messages", padding=False),
            gr.HTML(elem_id="report", padding=False),
        ]
        example.click(lambda: _EXAMPLE, None, [inputs[0], inputs[2]], api_name="example")
        button.click(score_form, inputs, outputs, api_name="score")
    return app


def score_form(
    gold_text: str | None,
    gold_file: bytes | None,
    predicted_text: str | None,
    predicted_file: bytes | None,
    *values: str | None,
) -> tuple[str, str]:
    """Messages and the report, as HTML. Input is only ever content, and never a path."""
    form = dict(zip((*_CHOICES, "exclude_types", "encoding"), values, strict=True))
    encoding = (form.pop("encoding") or "").strip() or None
    excluded = [
        name.strip() for name in (form.pop("exclude_types") or "").split(",") if name.strip()
    ]
    given = {name: value for name, value in form.items() if value != "default"}

    def report(folder: Path) -> str:
        gold = _saved(folder / "references", gold_text, gold_file)
        predicted = _saved(folder / "predictions", predicted_text, predicted_file)
        if gold is None:
            raise InputError("There are no references. Paste them or upload a file.")
        settings = ScoreSettings.parse({**given, "exclude_types": excluded, "encoding": encoding})
        reading = replace(settings.data.reading, paired=predicted is None)
        source = find_dataset(gold, replace(settings.data, reading=reading)).source()
        source, reading = replace(source, name="references"), replace(reading, side="predictions")
        run = score_predictions(source, predicted or gold, reading, settings, keep_text=True)
        return render_report([renamed(run, "Predictions")])

    with tempfile.TemporaryDirectory() as scratch:
        document, messages = with_messages(
            lambda: report(Path(scratch)), lambda text: text.replace(scratch + os.sep, "")
        )
    if document is None:
        return messages, ""
    return messages, (
        f'<iframe title="Report" sandbox="allow-scripts" srcdoc="{html.escape(document)}" '
        'style="width:100%;height:1900px;border:0;border-radius:10px"></iframe>'
    )


def _saved(path: Path, text: str | None, upload: bytes | None) -> Path | None:
    pasted = text if text and text.strip() else None
    if pasted and upload is not None:
        raise InputError(f"The {path.name} are both pasted and uploaded. Remove one of the two.")
    if pasted:
        check_pasted(pasted, path.name)
        upload = pasted.encode("utf-8", "replace")
    if upload is None:
        return None
    path.write_bytes(upload)
    return path
