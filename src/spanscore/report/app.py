"""`spanscore app`: upload or paste references and predictions, and get the report."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from spanscore.corpora.catalogue import is_catalogued
from spanscore.corpora.request import DataRequest
from spanscore.errors import InputError, collecting
from spanscore.evaluation.inputs import ScoreSettings, score_inputs
from spanscore.evaluation.plan import ScoringSettings
from spanscore.formats.reading import PredictionReading, ReadOptions
from spanscore.generated.policy import Policy
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.report.forms.app_result import AppResult, Download, app_result
from spanscore.report.forms.controls import Controls, Typed, as_arguments
from spanscore.report.forms.pasted import as_file, read_tags_or_spans
from spanscore.report.forms.submission import Submission, check_size
from spanscore.report.serving import IN_TURN, OF_THE_PAGE, Freshness, gr, page
from spanscore.runs.run import Run
from spanscore.scoring.options import Options

_EXAMPLE = (
    "Ada B-PER\nLovelace I-PER\nvisited O\nTurin B-LOC\n\nThe O\nBBC B-ORG\nsang O\n",
    "Ada B-PER\nLovelace I-PER\nvisited O\nTurin B-ORG\n\nThe B-ORG\nBBC I-ORG\nsang O\n",
)
_INTRODUCTION = """# spanscore
Score named entity predictions. Paste or upload tags, columns, JSON, an annotation tool's export or
a language model's answers. Several files of predictions are compared. If one file holds both sides,
leave the predictions empty."""
_FORMS = "B-PER I-PER O B-LOC\n\nor a token and its tag on each line:\nAda B-PER\nwrote O"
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
_COMMON = ("match", "prediction_map")
# With one of these, a box holds a file, whatever it looks like.
_COLUMN_OPTIONS = {"input_format", "token_column", "tag_column", "prediction_column", "header"}
# The arguments of the API's `score` after the four inputs.
_API_OPTIONS = ("match", "repair", "scheme", "protocol", "exclude_types", "encoding")


class _Input(NamedTuple):
    """A box's text under the name of its side, or an upload's bytes under its file's name."""

    name: str
    content: str | bytes


_Submitted = tuple[list[_Input], list[_Input]]


def build_app() -> Any:
    controls = Controls(_GROUPS, _COMMON, has_command=True)

    def score_page(*values: Any) -> list[Any]:
        def sides() -> _Submitted:
            return (
                _pasted(values[0], "references") + _uploaded(values[1]),
                _pasted(values[2], "predictions") + _uploaded(values[3]),
            )

        result, messages = _page_result(sides, controls.typed(values[4:]))
        offer = f"Set “Prediction map” to {result.suggested_map} and score again"
        button = gr.Button(offer, visible=bool(result.suggested_map))
        return [messages, *result, button, controls.unfolding(messages)]

    with page("spanscore") as app:
        gr.Markdown(_INTRODUCTION)
        inputs = _draw_sides()
        controls.draw()
        inputs += controls.components.values()
        with gr.Row(elem_id="actions"):
            example = gr.Button("Fill in an example", scale=0, min_width=200)
            button = gr.Button("Score", variant="primary", scale=0, min_width=200)
            scores = gr.HTML(elem_id="scores")
        messages, suggested_map = gr.HTML(elem_id="messages"), gr.Textbox(visible="hidden")
        suggestion = gr.Button(visible=False, elem_id="suggestion")
        report = gr.HTML(elem_id="report")
        example.click(lambda: _EXAMPLE, None, [inputs[0], inputs[2]], api_name="example")
        map_box = controls.components["prediction_map"]
        mapped = suggestion.click(None, suggested_map, map_box, js="(map) => map", **OF_THE_PAGE)
        freshness = Freshness(inputs, dict.fromkeys([messages, scores, report], ""))
        outputs = [messages, scores, report, suggested_map, suggestion, controls.fold]
        for start in (button.click, mapped.then):
            freshness.starting(start).then(
                score_page, inputs, outputs, show_progress_on=scores, **IN_TURN, **OF_THE_PAGE
            )
        _add_score_route([messages, report])
    return app


def _draw_sides() -> list[Any]:
    """A box and an upload for the references, and the same for the predictions."""
    inputs = []
    with gr.Row():
        for side, label, count in (
            ("References", "or a file of references", "single"),
            ("Predictions", "or files of predictions", "multiple"),
        ):
            with gr.Column():
                inputs.append(gr.Textbox(label=side, lines=7, max_lines=7, placeholder=_FORMS))
                inputs.append(gr.File(label=label, file_count=count, elem_classes="upload"))
    return inputs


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

    def side(name: str, text: str | None, file: bytes | None) -> list[_Input]:
        return _pasted(text, name) + ([] if file is None else [_Input(name, file)])

    def sides() -> _Submitted:
        gold = side("references", gold_text, gold_file)
        return gold, side("predictions", predicted_text, predicted_file)

    texts = zip(_API_OPTIONS, ((value or "").strip() for value in values), strict=True)
    typed: Typed = {n: text for n, text in texts if text and (n, text) != ("repair", "default")}
    result, messages = _page_result(sides, typed)
    return messages, result.report


def _pasted(text: str | None, name: str) -> list[_Input]:
    check_size(text or "", name)
    return [_Input(name, text)] if text and text.strip() else []


def _uploaded(paths: str | list[str] | None) -> list[_Input]:
    """Gradio has checked that each path is one of its uploads."""
    uploads = []
    for path in map(Path, [paths] if isinstance(paths, str) else paths or []):
        if not path.is_file():
            raise InputError(f"The upload {path.name} has expired. Remove it, and upload it again.")
        uploads.append(_Input(path.name, path.read_bytes()))
    return uploads


def _page_result(sides: Callable[[], _Submitted], typed: Typed) -> tuple[AppResult, str]:
    controls = Controls(_GROUPS, _COMMON, has_command=True)
    submission = Submission(controls.spell)

    def score() -> AppResult:
        gold, predictions = sides()
        if not gold:
            raise InputError("There are no references. Paste them or upload a file.")
        if len(gold) > 1:
            raise InputError("The references are both pasted and uploaded. Remove one of the two.")
        settings = ScoreSettings.parse(controls.given(typed))
        has_columns = not predictions or not _COLUMN_OPTIONS.isdisjoint(typed)
        paths, to_save = [], []
        for name, content in gold + predictions:
            if isinstance(content, bytes):
                paths.append(submission.save(name, content))
                continue
            text = _file_text(content, name, has_columns, submission)
            paths.append(submission.save(name, text.encode("utf-8", "replace")))
            to_save.append(Download(name, paths[-1].name, text))
        with collecting() as warnings:
            scored = score_inputs(str(paths[0]), list(map(str, paths[1:])), settings)
        runs = [_without_folder(run, submission) for _, run in scored]
        files = [path.name for path in paths]
        result = app_result(runs, warnings, _commands(files, as_arguments(typed)), to_save)
        return result._replace(report=submission.without_folder(result.report))

    result, messages = submission.answer(score)
    return result or AppResult(), messages


def _without_folder(run: Run, submission: Submission) -> Run:
    """A table's title names the data, and once it is escaped the folder cannot be found in it."""
    return replace(run, record=json.loads(submission.without_folder(json.dumps(run.record))))


def _file_text(text: str, name: str, has_columns: bool, submission: Submission) -> str:
    """What was pasted, in a form that the command reads."""
    if has_columns or (box := read_tags_or_spans(text, name)) is None:
        return as_file(text)
    submission.boxes[name] = box
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in box.rows)


def _commands(files: Sequence[str], flags: Sequence[str]) -> str:
    gold, *predictions = (
        f"./{name}" if is_catalogued(name) or name.startswith(("-", "hf:")) else name
        for name in files
    )
    scored = [[gold, name] for name in predictions] or [[gold]]
    commands = [["score", *names, *flags, "--json"] for names in scored]
    commands.append(["report", gold, *predictions, *flags, "--out", "report.html"])
    return "".join(shlex.join(["spanscore", *command]) + "\n" for command in commands)
