"""What the user can say about a system. It imports none of what runs one."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanscore.settings import PATH, SWITCH, TEXT, Kind, Settings, number, one_of, option, whole


@dataclass(frozen=True)
class Loading(Settings):
    TITLE = "Model"

    revision: str | None = option(None, TEXT, "A branch, tag or commit of the model.")
    device: Any = option(None, Kind("object"), "cpu, cuda or mps. Default: the best one present.")
    dtype: str | None = option(
        None,
        one_of(("float32", "float16", "bfloat16")),
        "The precision. Default: float32, or for a language model on a GPU its checkpoint's.",
    )
    trust_remote_code: bool = option(
        False, SWITCH, "Run the Python code that comes with the model."
    )
    tokenizer: Any = option(
        None, Kind("object"), "A tokenizer or its name, if not the model's own."
    )

    @property
    def hub_arguments(self) -> dict[str, Any]:
        return {"revision": self.revision, "trust_remote_code": self.trust_remote_code}


@dataclass(frozen=True)
class Tagging(Settings):
    TITLE = "Model"

    max_length: int | None = option(
        None, whole(4), "Subwords per window. Default: the model's limit."
    )
    batch_tokens: int | None = option(None, whole(1), "Subwords per batch when tagging.")
    onnx: str | Path | None = option(
        None,
        PATH._replace(form="FILE"),
        "Tag with this ONNX file in the model's folder or repository.",
    )
    feed: str | None = option(
        None,
        one_of(("words", "text", "characters")),
        "What the model gets of raw text and of character-level data, text unless set.",
    )
    aggregation: str | None = option(
        None,
        one_of(("first", "simple", "average", "max")),
        "How subword labels become mentions, as in the transformers pipeline; first unless set.",
    )


@dataclass(frozen=True)
class Prompting(Settings):
    TITLE = "Language model"

    llm: bool = option(False, SWITCH, "Prompt a local chat model.")
    prompt: str | Path | None = option(
        None, PATH, "A Jinja template's Path; in Python also its text."
    )
    shots: int = option(0, whole(0), "Examples from the training split.")
    max_new_tokens: int | None = option(None, whole(1), "The longest answer.")
    batch_size: int = option(16, whole(1), "Prompts per batch of a local model, or GLiNER's texts.")
    per_type: bool = option(False, SWITCH, "Ask once for each type, and not once for all.")
    thinking: bool = option(False, SWITCH, "Let a local model think, as its chat template would.")


@dataclass(frozen=True)
class Connection(Settings):
    TITLE = "Language model"

    endpoint: str | None = option(
        None, TEXT._replace(form="URL"), "Prompt the model on an OpenAI-compatible server."
    )
    api_key_env: str = option("OPENAI_API_KEY", TEXT, "The variable that holds the key.")
    concurrency: int = option(8, whole(1), "Requests at a time.")
    timeout: float = option(120, number(lambda x: x > 0, "be above 0"), "Seconds per request.")
    retries: int = option(4, whole(0), "Further attempts per request.")
    temperature: float = option(
        0, number(lambda x: x >= 0, "be at least 0"), "For a server that refuses the default."
    )


@dataclass(frozen=True)
class SystemSettings(Settings):
    """`offsets` is what the spans of a function count."""

    loading: Loading = Loading()
    tagging: Tagging = Tagging()
    prompting: Prompting = Prompting()
    connection: Connection = Connection()
    offsets: str | None = None

    @property
    def is_prompted(self) -> bool:
        return bool(self.prompting.llm or self.connection.endpoint)


MODEL = (Loading.group().without("tokenizer"), Tagging.group())
LANGUAGE_MODEL = (Prompting.group(), Connection.group())
