"""The Gradio page of a metric module's Hub Space."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from spanscore.errors import InputError, as_keyword
from spanscore.formats.records.json_values import parse_json
from spanscore.report.forms.controls import Controls
from spanscore.report.forms.metric_inputs import read_inputs, with_marks
from spanscore.report.forms.metric_result import show_result
from spanscore.report.forms.submission import Submission, check_size
from spanscore.report.serving import IN_TURN, OF_THE_PAGE, Freshness, gr, launch, page
from spanscore.scoring.options import TAG_OPTIONS

__all__ = ["build_space", "launch"]

_ORDER = ["texts", "tokens", "references", "predictions"]
_COMMON = ("taxonomy", "output_format", "mode", "match", "scheme", "prediction_map", "sensitive")
_HINTS = {
    "tags": "A sentence of tags per line, Python or JSON lists, or a token and its tag per line.",
    "spans": "Lists of (start, end, type), or of objects with those keys.",
    "texts": "As it is, a line for each sentence, or a list of strings.",
    "tokens": "A sentence per line, or lists. Leave it empty if the references have the tokens.",
}


def build_space(folder: Path, load_metric: Callable[[], Any]) -> Any:
    """A form for the metric's inputs, with the card and the examples that are in `folder`."""
    examples = json.loads((folder / "examples.json").read_text("utf-8"))
    card = (folder / "README.md").read_text("utf-8").split("---\n", 2)[2]
    metric = load_metric()
    taken = metric.definition.all_inputs
    kinds = {name: taken[name] for name in _ORDER if name in taken}
    by_character = metric.name == "klue_ner"
    # Only spans have confidences, and only tags have a scheme.
    unusable = ("sample_weight", *(TAG_OPTIONS if "spans" in kinds.values() else ["threshold"]))
    groups = [group.without(*unusable).titled("Scoring") for group in metric.definition.groups]
    controls = Controls(groups, _COMMON, has_command=False)

    def filled(example: dict[str, Any]) -> list[Any]:
        rows = {name: example.get(name) for name in kinds}
        if by_character:
            tokens = rows.pop("tokens") or ()
            rows = {name: list(map(with_marks, tokens, example[name])) for name in rows}
        texts = [_as_text(rows.get(name)) for name in kinds]
        return [*texts, *controls.showing(example.get("options", {}))]

    def compute_page(*values: Any) -> list[Any]:
        submission = Submission(controls.spell)

        def compute() -> tuple[str, Any]:
            texts = {name: text or "" for name, text in zip(kinds, values, strict=False)}
            given = controls.given(controls.typed(values[len(kinds) :]))
            options = {controls.options[name].keyword: value for name, value in given.items()}
            inputs = read_inputs(texts, kinds, by_character, submission)
            return show_result(load_metric(), inputs, options)

        shown, messages = submission.answer(compute)
        summary, result = shown or ("", None)
        return [messages, summary, result, controls.unfolding(messages)]

    with page(metric.name) as space:
        gr.Markdown(f"# {metric.name}\n{metric.description}")
        with gr.Row():
            inputs = [
                gr.Textbox(
                    label=name.title(),
                    info=_hint(name, kind, by_character, name in metric.definition.optional),
                    lines=4,
                    max_lines=12,
                )
                for name, kind in kinds.items()
            ]
        controls.draw()
        inputs += controls.components.values()
        for component, value in zip(inputs, filled(examples[0]), strict=True):
            component.value = value
        with gr.Row():
            choices = [gr.Button(f"Example {n}") for n in range(1, len(examples) + 1)]
            button = gr.Button("Compute", variant="primary", scale=2)
        messages, summary = gr.HTML(elem_id="messages"), gr.HTML(elem_id="summary")
        with gr.Accordion("The result as JSON"):
            result = gr.JSON(show_label=False, elem_id="result")
        freshness = Freshness(inputs, {messages: "", summary: "", result: None})
        starts = [button.click] + [
            choice.click(partial(filled, example), None, inputs, **OF_THE_PAGE).then
            for choice, example in zip(choices, examples, strict=True)
        ]
        for start in starts:
            freshness.starting(start).then(
                compute_page,
                inputs,
                [messages, summary, result, controls.fold],
                show_progress_on=summary,
                **IN_TURN,
                **OF_THE_PAGE,
            )
        gr.Markdown(card.lstrip().partition("\n")[2].lstrip().removeprefix(metric.description))
        names = [*sorted(metric.definition.inputs, key=_ORDER.index), "options"]
        _add_compute_route(
            load_metric, {n: examples[0].get(n, {}) for n in names}, [result, messages]
        )
    return space


def _hint(name: str, kind: str, by_character: bool, is_optional: bool) -> str:
    if by_character and kind == "tags":
        return "A sentence per line with KLUE's marks, or a tag for each character."
    if name == "texts":
        return (
            f"The texts whose characters the spans count, one per line.{' Optional.' * is_optional}"
        )
    return _HINTS[kind]


def _as_text(rows: list[Any] | None) -> str:
    """An example's input in the plainest form that keeps it whole."""
    if not rows:
        return ""
    if all(isinstance(row, str) and "\n" not in row for row in rows):
        return "\n".join(rows)
    if all(isinstance(item, str) and item.split() == [item] for row in rows for item in row):
        return "\n".join(map(" ".join, rows))
    return json.dumps(rows, ensure_ascii=False)


def _add_compute_route(
    load_metric: Callable[[], Any], defaults: dict[str, Any], outputs: list[Any]
) -> None:
    """Programs call it with JSON for each input and for the options, so its inputs are its own."""

    def compute(*texts: str) -> tuple[Any, str]:
        named = dict(zip(defaults, texts, strict=True))
        return Submission(as_keyword).answer(lambda: _from_json(load_metric(), named))

    with gr.Column(visible=False):
        inputs = [gr.Textbox(json.dumps(value, ensure_ascii=False)) for value in defaults.values()]
        gr.Button().click(compute, inputs, outputs, api_name="compute", **IN_TURN)


def _from_json(metric: Any, texts: dict[str, str]) -> Any:
    for name, text in texts.items():
        check_size(text or "", name)
    values = {
        name: parse_json((text or "").strip() or "null", name) for name, text in texts.items()
    }
    options = values.pop("options") or {}
    if not isinstance(options, dict) or options.keys() & {"self", *values}:
        raise InputError('options must be a JSON object of options, such as {"match": "overlap"}.')
    return metric.compute(**values, **options)
