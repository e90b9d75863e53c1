"""`spanscore app`: upload or paste references and predictions, and get the report."""

from __future__ import annotations

import json
import os
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from spanscore.analysis.intervals import bootstrap
from spanscore.analysis.resampling import Sampling
from spanscore.corpora.catalogue import is_catalogued
from spanscore.corpora.request import DataRequest
from spanscore.errors import InputError, options_spelt
from spanscore.formats.reading import PredictionReading, ReadOptions
from spanscore.generated.policy import Policy
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.protocols.settings import ScoringSettings
from spanscore.report.exports import run_json
from spanscore.report.forms.controls import Controls, Typed, as_arguments
from spanscore.report.forms.files import Upload, pasted, save, uploaded
from spanscore.report.forms.results import IN_TURN, OF_THE_PAGE, Freshness, with_messages
from spanscore.report.html_report import render_report
from spanscore.report.serving import gr, page
from spanscore.report.views.templates import fill
from spanscore.runs.inputs import score_files
from spanscore.runs.run import Run
from spanscore.runs.settings import ScoreSettings
from spanscore.scoring.options import Options

_EXAMPLE = (
    "Ada B-PER\nLovelace I-PER\nvisited O\nTurin B-LOC\n\nThe O\nBBC B-ORG\nsang O\n",
    "Ada B-PER\nLovelace I-PER\nvisited O\nTurin B-ORG\n\nThe B-ORG\nBBC I-ORG\nsang O\n",
)
_INTRODUCTION = """# spanscore
Score named entity predictions. Paste or upload column files, CSV, JSON Lines, an annotation
tool's export or a language model's answers. Several files of predictions are compared. If one file
holds both sides, leave the predictions empty."""
# No option here takes a path, or the name of a dataset.
_GROUPS = (
    ProtocolChoice.group(),
    Options.group(),
    DataRequest.group().only("limit").titled(ReadOptions.TITLE),
    ReadOptions.group(),
    PredictionReading.group().titled(ReadOptions.TITLE),
    Policy.group(),
    ScoringSettings.group().titled(Options.TITLE),
)
_COMMON = ("match", "protocol", "prediction_map")
# The arguments of the API's `score` after the four inputs.
_API_OPTIONS = ("match", "repair", "scheme", "protocol", "exclude_types", "encoding")


def build_app() -> Any:
    controls = Controls(_GROUPS, _COMMON)

    def score_page(*values: Any) -> list[Any]:
        def sides() -> tuple[list[Upload], list[Upload]]:
            return (
                pasted(values[0], "references") + uploaded(values[1]),
                pasted(values[2], "predictions") + uploaded(values[3]),
            )

        messages, result = _scored(sides, controls.typed(values[4:]))
        return [messages, result, *controls.unfolding(messages)]

    with page("spanscore") as app:
        gr.Markdown(_INTRODUCTION)
        inputs: list[Any] = []
        with gr.Row():
            for side, label, count in (
                ("References", "or a file of references", "single"),
                ("Predictions", "or files of predictions", "multiple"),
            ):
                with gr.Column():
                    inputs += [
                        gr.Textbox(
                            label=side, lines=8, max_lines=8, placeholder="Ada B-PER\nwrote O"
                        ),
                        gr.File(label=label, file_count=count, height=140),
                    ]
        controls.draw()
        inputs += controls.components.values()
        with gr.Row():
            example, button = gr.Button("Fill in an example"), gr.Button("Score", variant="primary")
        outputs = [gr.HTML(elem_id="messages"), gr.HTML(elem_id="report")]
        example.click(lambda: _EXAMPLE, None, [inputs[0], inputs[2]], api_name="example")
        Freshness(inputs, dict.fromkeys(outputs, "")).starting(button.click).then(
            score_page,
            inputs,
            [*outputs, *controls.folds.values()],
            show_progress_on=outputs[1],
            **IN_TURN,
            **OF_THE_PAGE,
        )
        _add_score_route(outputs)
    return app


def _add_score_route(outputs: list[Any]) -> None:
    """Programs call it with a fixed list of arguments, so it has hidden inputs of its own."""
    with gr.Column(visible=False):
        inputs = [gr.Textbox(), gr.File(type="binary"), gr.Textbox(), gr.File(type="binary")]
        inputs += [gr.Textbox(text) for text in ("exact", "default", "auto", "none", "", "")]
        gr.Button().click(score_form, inputs, outputs, api_name="score", **IN_TURN)


def score_form(
    gold_text: str | None,
    gold_file: bytes | None,
    predicted_text: str | None,
    predicted_file: bytes | None,
    *values: str | None,
) -> tuple[str, str]:
    """Messages and the report, as HTML. Input is only ever content, and never a path."""

    def side(name: str, text: str | None, file: bytes | None) -> list[Upload]:
        return pasted(text, name) + ([] if file is None else [Upload(name, file)])

    texts = zip(_API_OPTIONS, ((value or "").strip() for value in values), strict=True)
    return _scored(
        lambda: (
            side("references", gold_text, gold_file),
            side("predictions", predicted_text, predicted_file),
        ),
        {name: text for name, text in texts if text and (name, text) != ("repair", "default")},
    )


def _scored(
    sides: Callable[[], tuple[list[Upload], list[Upload]]], typed: Typed
) -> tuple[str, str]:
    controls = Controls(_GROUPS, _COMMON)
    with tempfile.TemporaryDirectory() as scratch, options_spelt(controls.spell):

        def without_folder(text: str) -> str:
            return text.replace(scratch + os.sep, "")

        def result() -> str:
            gold, predictions = sides()
            if not gold:
                raise InputError("There are no references. Paste them or upload a file.")
            if len(gold) > 1:
                raise InputError(
                    "The references are both pasted and uploaded. Remove one of the two."
                )
            settings, uploads = ScoreSettings.parse(controls.given(typed)), gold + predictions
            paths = [save(upload, Path(scratch)) for upload in uploads]
            runs = score_files(str(paths[0]), list(map(str, paths[1:])), settings, keep_text=True)
            saved_as = [
                p.name
                for p, own in zip(paths, uploads, strict=True)
                if own.is_pasted or p.name != own.name
            ]
            return fill(
                "app_result.html",
                report=render_report(runs),
                json=_json_lines(runs).replace(json.dumps(scratch + os.sep)[1:-1], ""),
                json_name="scores.jsonl" if len(runs) > 1 else "scores.json",
                commands=_commands([path.name for path in paths], as_arguments(typed)),
                saved_as=saved_as,
            )

        shown, messages = with_messages(result, without_folder)
    return messages, shown or ""


def _json_lines(runs: list[Run]) -> str:
    sampling, lines = Sampling(), []
    for run in runs:
        intervals = bootstrap(run.scores, sampling.resamples, sampling.seed, run.documents, True)
        lines.append(json.dumps(run_json(run, intervals, len(runs) > 1)) + "\n")
    return "".join(lines)


def _commands(names: list[str], flags: list[str]) -> str:
    gold, *predictions = (
        f"./{name}" if is_catalogued(name) or name.startswith(("-", "hf:")) else name
        for name in names
    )
    scored = [[gold, name] for name in predictions] or [[gold]]
    commands = [["score", *files, *flags, "--json"] for files in scored]
    commands.append(["report", gold, *predictions, *flags, "--out", "report.html"])
    return "".join(shlex.join(["spanscore", *command]) + "\n" for command in commands)
