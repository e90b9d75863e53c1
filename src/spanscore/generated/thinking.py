"""A reasoning model's thoughts, which are no part of its answer."""

from __future__ import annotations

import re

_MARKS = (
    *((f"<{name}>", f"</{name}>") for name in ("think", "thinking", "reasoning", "seed:think")),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
)
# gpt-oss, decoded without its special tokens.
_BARE_ANALYSIS = re.compile(r"\s*analysis(?=[A-Z])")
_BARE_FINAL = "assistantfinal"
_AFTER_ANSWER = re.compile(r"<\|(?:return|end)\|>\s*$")


def without_thinking(output: str, sentence: str) -> tuple[str, bool]:
    """The answer alone, and whether the output ends while the model is still thinking.

    Chat templates can supply the opening mark, and limits can cut the end.
    """
    if _BARE_FINAL in output or (_BARE_ANALYSIS.match(output) and "analysis" not in sentence):
        _, closed, answer = output.rpartition(_BARE_FINAL)
        return (answer, False) if closed else ("", True)
    is_open = False
    for opening, closing in _MARKS:
        if opening not in sentence and closing not in sentence:
            output, opened, _ = output.rpartition(closing)[2].partition(opening)
            is_open |= bool(opened)
    return _AFTER_ANSWER.sub("", output) if "<|" in output else output, is_open


def left_open(prompt: str) -> str:
    """The opening mark with which a chat template ends the prompt, if any."""
    end = prompt.rstrip().removesuffix("<|message|>")
    return next((opening for opening, _ in _MARKS if end.endswith(opening)), "")


def lacks_opening(output: str) -> bool:
    """Whether the output closes thoughts that its prompt must have opened."""
    return any(closing in output and opening not in output for opening, closing in _MARKS[:-1])


def has_marks(output: str) -> bool:
    return any(mark in output for pair in _MARKS for mark in pair)
