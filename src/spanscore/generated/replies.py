"""Takes the answer out of what a chat service or a batch API wraps around it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from spanscore.formats.field_names import SPANS, find_named

# From the outside in, as OpenAI, Anthropic, Gemini, Ollama, vLLM and transformers nest them.
_WRAPPERS = (
    *("response", "result", "body", "choices", "candidates", "message", "messages"),
    *("conversations", "conversation", "output", "outputs", "generated_text", "content", "parts"),
)
_ALTERNATIVES = ("choices", "candidates", "outputs")
_ENDINGS = ("finish_reason", "finishReason", "stop_reason", "done_reason", "reason")
_CUT = ("length", "model_length", "max_tokens", "max_output_tokens")
_FILTERED = ("content_filter", "refusal", "safety", "prohibited_content", "recitation")
_BROKEN = ("error", "abort")
_FILTER_CODES = (
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
    "context_length_exceeded",
)
_ASSISTANTS = ("assistant", "gpt", "model", "ai", "bot")
_REASONING = ("reasoning", "reasoning_content", "thinking")


class Reply(NamedTuple):
    """`refusal` says why a service gave no answer. Reasoning that came apart is not in `text`.

    `usage` counts the tokens of a run's request. `per_type` has the replies that `text` joins,
    where each type was asked for by itself. `latencies` are the seconds that a server took.
    """

    text: str
    truncated: bool = False
    refusal: str | None = None
    was_thinking: bool = False
    usage: Mapping[str, int] | None = None
    per_type: Mapping[str, Reply] | None = None
    latencies: tuple[float, ...] = ()

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Reply:
        parts = {name: cls.from_row(part) for name, part in (row.get("per_type") or {}).items()}
        return cls(
            row.get("output"),  # type: ignore[arg-type]
            bool(row.get("truncated")),
            row.get("refusal"),
            bool(row.get("cut_off_thinking")),
            token_counts(row["usage"]) if "usage" in row else None,
            parts or None,
        )

    def parts(self) -> list[tuple[str | None, Reply]]:
        """Each reply with the type that it was asked for, if that was a single one."""
        return list(self.per_type.items()) if self.per_type else [(None, self)]

    def to_row(self) -> dict[str, Any]:
        """As a run stores it."""
        optional = {
            "refusal": self.refusal,
            "cut_off_thinking": self.was_thinking,
            "usage": self.usage,
            "per_type": {name: part.to_row() for name, part in (self.per_type or {}).items()},
        }
        known = {key: value for key, value in optional.items() if value}
        return {"output": self.text, "truncated": self.truncated, **known}


def refusal_of(error: Any) -> Reply | None:
    """The reply that a service's error stands for, if it is about this one prompt's content."""
    code = error.get("code") if isinstance(error, Mapping) else None
    return Reply("", refusal=code) if code in _FILTER_CODES else None


def token_counts(usage: Any) -> dict[str, int]:
    """Servers send these as numbers, as strings or not at all."""
    counts = dict.fromkeys(("prompt_tokens", "completion_tokens"), 0)
    for name in counts:
        with suppress(TypeError, ValueError, LookupError, OverflowError):
            counts[name] = int(float(usage[name]))
    return counts


def reply_in(record: Mapping[str, Any], key: str) -> Reply | None:
    """The answer in one field of a record."""
    value = record.get(key)
    return read_reply({key: value} if key in _ALTERNATIVES else value)


def read_reply(value: Any) -> Reply | None:
    """`None` if there is no answer in it, as after a failed request."""
    if isinstance(value, str):
        return Reply(value)
    if isinstance(value, list):
        return _from_list(value)
    if not isinstance(value, Mapping):
        return None
    if value.get("error"):
        return refusal_of(value["error"])
    if isinstance(value.get("refusal"), str) and value["refusal"]:
        return Reply("", refusal=value["refusal"])
    key = next((key for key in _WRAPPERS if value.get(key) is not None), None)
    if key is None and find_named(value, SPANS):
        return None  # a record of mentions, whose `text` is the sentence
    inner = value[key] if key else value.get("text", value.get("value"))
    if key in _ALTERNATIVES and isinstance(inner, list):
        inner = inner[0] if inner else None
    return ended(read_reply(inner), value)


def ended(reply: Reply | None, holder: Mapping[str, Any]) -> Reply | None:
    """A reply, with what the object around it says of how it ended."""
    details = holder.get("incomplete_details")
    stated = details if isinstance(details, Mapping) else holder
    ending = next((str(stated[key]).lower() for key in _ENDINGS if stated.get(key)), None)
    if ending in _FILTERED:  # what came before the filter is not the model's whole answer
        return Reply("", refusal=(reply and reply.refusal) or ending)
    if ending in _BROKEN:
        return None
    if not (reply and (reply.text.strip() or reply.refusal)):
        message = holder.get("message")
        has_thought = isinstance(message, Mapping) and any(map(message.get, _REASONING))
        # A service that hides the reasoning sends nothing at all when the limit cuts it off.
        if has_thought or ending in _CUT:
            return Reply("", truncated=ending in _CUT, was_thinking=True)
    if reply is None:
        is_finished = ending and any(key in holder for key in _WRAPPERS)
        return Reply("") if is_finished else None
    return reply._replace(truncated=reply.truncated or ending in _CUT)


def _from_list(values: list[Any]) -> Reply | None:
    """A conversation's last turn, or the chunks of one message."""
    if not values or not all(isinstance(value, Mapping) for value in values):
        return None
    if role := values[-1].get("role", values[-1].get("from")):
        return read_reply(values[-1]) if str(role).lower() in _ASSISTANTS else None
    spoken = [
        value
        for value in values
        if value.get("type") not in (*_REASONING, "redacted_thinking") and not value.get("thought")
    ]
    if not all(map(_is_chunk, spoken)):
        return None
    chunks = [reply for reply in map(read_reply, spoken) if reply]
    if refused := [chunk for chunk in chunks if chunk.refusal]:
        return refused[0]
    return Reply("".join(chunk.text for chunk in chunks), was_thinking=not spoken)


def _is_chunk(value: Mapping[str, Any]) -> bool:
    """Not a mention, which has a `text` and a `type` too."""
    is_bare = value.keys() <= {"text", "generated_text", "thoughtSignature"}
    return is_bare or value.get("type") in ("text", "output_text", "refusal", "reference")
