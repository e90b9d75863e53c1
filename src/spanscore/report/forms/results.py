"""How a page shows a result and its messages, and tells when the result is out of date."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from spanscore.errors import InputError, SpanscoreWarning, notices_to
from spanscore.report.serving import gr
from spanscore.report.views.templates import fill

# Warnings are caught for the whole process, so every route that scores waits in one queue.
IN_TURN = {"concurrency_id": "scoring", "concurrency_limit": 1}
OF_THE_PAGE = {"api_visibility": "private"}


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
            messages.append(("Error", str(error)))
    messages += [
        ("Warning", str(w.message)) for w in caught if issubclass(w.category, SpanscoreWarning)
    ]
    messages += [("Note", message) for message in noticed]
    shown = [(kind, clean(message)) for kind, message in dict.fromkeys(messages)]
    return result, fill("messages.html", messages=shown).strip()


class Freshness:
    """Marks the result for as long as the inputs differ from those that it was scored from.

    The browser compares them, so an edit during a long scoring marks that result too.
    """

    def __init__(self, inputs: Sequence[Any], blanks: dict[Any, Any]) -> None:
        self._inputs, self._blanks = list(inputs), blanks
        self._values = f"values.slice(0, {len(inputs)})"  # Gradio appends the outputs' values
        gr.on(
            [own.change for own in inputs],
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
