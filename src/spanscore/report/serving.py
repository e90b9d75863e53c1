"""What the web app and the metric Spaces share: safe defaults for Gradio, and error messages."""

from __future__ import annotations

import html
import os
import warnings
from collections.abc import Callable
from typing import Any

from spanscore.errors import InputError, SpanscoreWarning, notices_to
from spanscore.limits import MIB
from spanscore.tables import printable

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import gradio as gr

__all__ = ["check_pasted", "gr", "launch", "page", "with_messages"]

MAX_UPLOAD_BYTES = 20 * MIB


def page(title: str) -> gr.Blocks:
    """Uploads are deleted within the hour."""
    return gr.Blocks(
        title=title, analytics_enabled=False, delete_cache=(1800, 1800), fill_width=False
    )


def launch(
    blocks: gr.Blocks, host: str | None = None, port: int | None = None, **arguments: Any
) -> None:
    """On loopback, unless `host` or the Space's environment says otherwise."""
    blocks.launch(
        server_name=host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"),
        server_port=port,
        share=False,
        max_file_size=MAX_UPLOAD_BYTES,
        ssr_mode=False,
        footer_links=[],
        # The default fonts would come from another site.
        theme=gr.themes.Base(
            primary_hue="blue",
            font=["system-ui", "sans-serif"],
            font_mono=["ui-monospace", "monospace"],
        ),
        **arguments,
    )


def with_messages(action: Callable[[], Any], clean: Callable[[str], str] = str) -> tuple[Any, str]:
    """The action's result, or `None`, and its error, warnings and notices as HTML."""
    result, messages = None, []
    noticed: list[str] = []
    with (
        warnings.catch_warnings(record=True) as caught,
        notices_to(lambda notice: noticed.append(notice.getMessage())),
    ):
        warnings.simplefilter("always", SpanscoreWarning)
        try:
            result = action()
        except InputError as error:
            messages.append(("Error", "208 52 60", str(error)))
    ours = dict.fromkeys(str(w.message) for w in caught if w.category is SpanscoreWarning)
    messages += [("Warning", "205 118 0", message) for message in ours]
    messages += [("Note", "39 110 214", message) for message in dict.fromkeys(noticed)]
    return result, "".join(
        f'<p role="alert" style="padding:10px 14px;border-radius:8px;background:rgb({colour}/.13)">'
        f"<b>{kind}:</b> {html.escape(printable(clean(message)))}</p>"
        for kind, colour, message in messages
    )


def check_pasted(text: str, what: str) -> None:
    if len(text) > MAX_UPLOAD_BYTES:
        raise InputError(
            f"The {what} are over {MAX_UPLOAD_BYTES // MIB} MiB. Use the spanscore command."
        )
