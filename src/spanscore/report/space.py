"""The Gradio page of a metric module's Hub Space."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from spanscore.errors import InputError
from spanscore.formats.records.json_values import parse_json
from spanscore.report.serving import check_pasted, gr, launch, page, with_messages

__all__ = ["build_space", "launch"]


def build_space(folder: Path, load_metric: Callable[[], Any]) -> Any:
    """A form for the metric's inputs, with the card and the examples that are in `folder`."""
    examples = json.loads((folder / "examples.json").read_text("utf-8"))
    card = (folder / "README.md").read_text("utf-8").split("---\n", 2)[2]
    metric = load_metric()
    names = [*sorted(metric.features, key=["tokens", "references", "predictions"].index), "options"]
    rows = [
        [json.dumps(example.get(name, {}), ensure_ascii=False) for name in names]
        for example in examples
    ]

    def compute(*texts: str) -> tuple[Any, str]:
        return with_messages(lambda: _compute(load_metric(), dict(zip(names, texts, strict=True))))

    with page(metric.name) as space:
        gr.Markdown(f"# {metric.name}\n{metric.description}")
        with gr.Row():
            with gr.Column():
                inputs = [
                    gr.Textbox(text, label=f"{name} (JSON)", lines=1 if name == "options" else 3)
                    for name, text in zip(names, rows[0], strict=True)
                ]
                button = gr.Button("Compute", variant="primary")
            with gr.Column():
                messages, result = (
                    gr.HTML(elem_id="messages"),
                    gr.JSON(label="result", elem_id="result"),
                )
        button.click(compute, inputs, [result, messages], api_name="compute")
        gr.Examples(rows, inputs, cache_examples=False)
        gr.Markdown(card.lstrip().partition("\n")[2])
    return space


def _compute(metric: Any, texts: dict[str, str]) -> Any:
    for name, text in texts.items():
        check_pasted(text or "", name)
    values = {
        name: parse_json((text or "").strip() or "null", name) for name, text in texts.items()
    }
    options = values.pop("options") or {}
    if not isinstance(options, dict) or options.keys() & {"self", *values}:
        raise InputError('options must be a JSON object of options, such as {"match": "overlap"}.')
    return metric.compute(**values, **options)
