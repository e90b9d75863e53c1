"""What the web app and the metric Spaces share of Gradio: safe defaults, uploads and events."""

from __future__ import annotations

import json
import os
import signal
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from spanscore.report.forms.submission import MAX_UPLOAD_BYTES
from spanscore.report.views.templates import ASSETS

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import gradio as gr

__all__ = ["IN_TURN", "OF_THE_PAGE", "Freshness", "gr", "launch", "page"]

# Warnings are caught for the whole process, so every route that scores waits in one queue.
IN_TURN = {"concurrency_id": "scoring", "concurrency_limit": 1}
OF_THE_PAGE = {"api_visibility": "private"}


@contextmanager
def page(title: str) -> Iterator[gr.Blocks]:
    """Uploads are deleted within the hour, and when the process ends."""
    os.environ["GRADIO_TEMP_DIR"] = _upload_folder().name
    style, script = ((ASSETS / f"forms/form.{kind}").read_text("utf-8") for kind in ("css", "js"))
    with gr.Blocks(
        title=title, analytics_enabled=False, delete_cache=(1800, 1800), fill_width=False
    ) as blocks:
        yield blocks
        gr.HTML(f"<style>{style}</style>", js_on_load=script)


@cache
def _upload_folder() -> tempfile.TemporaryDirectory[str]:
    """Gradio's own folder is shared with other apps, and it empties it only after a calm end."""
    if parent := os.environ.get("GRADIO_TEMP_DIR") or None:
        os.makedirs(parent, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix="spanscore-uploads-", dir=parent)


def launch(
    blocks: gr.Blocks, host: str | None = None, port: int | None = None, **arguments: Any
) -> None:
    """On loopback, unless `host` or the Space's environment says otherwise."""
    if not arguments.get("prevent_thread_lock"):
        # SIGTERM would end the process without deleting its temporary folders.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    blocks.launch(
        server_name=host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"),
        server_port=port,
        share=False,
        max_file_size=MAX_UPLOAD_BYTES,
        ssr_mode=False,
        footer_links=[],
        # The default fonts would come from another site, and the default greys are too faint.
        theme=gr.themes.Base(
            primary_hue="blue",
            font=["system-ui", "sans-serif"],
            font_mono=["ui-monospace", "monospace"],
        ).set(
            body_text_color_subdued="*neutral_500",
            block_title_text_color="*neutral_700",
            input_placeholder_color="*neutral_500",
            input_placeholder_color_dark="*neutral_400",
            button_primary_background_fill="*primary_600",
        ),
        **arguments,
    )


class Freshness:
    """Marks the result for as long as the inputs differ from those that it was scored from.

    The browser compares them, so an edit during a long scoring marks that result too.
    """

    def __init__(self, inputs: Sequence[Any], blanks: dict[Any, Any]) -> None:
        self._inputs, self._blanks = list(inputs), blanks
        self._values = f"values.slice(0, {len(inputs)})"  # Gradio appends the outputs' values
        gr.on(
            [control.change for control in inputs],
            None,
            self._inputs,
            js=f"(...values) => {{ window.spanscoreForm.edited({self._values}); }}",
            trigger_mode="multiple",
            **OF_THE_PAGE,
        )

    def starting(self, listen: Callable[..., Any]) -> Any:
        """The event, to follow with the scoring, that notes the inputs and clears the result."""
        blanks = json.dumps(list(self._blanks.values()))
        script = (
            f"(...values) => {{ window.spanscoreForm.scored({self._values}); return {blanks}; }}"
        )
        return listen(None, self._inputs, list(self._blanks), js=script, **OF_THE_PAGE)
