"""What every language model shares: the prompt, its examples and the limit on the answer."""

from __future__ import annotations

import random
from pathlib import Path
from typing import Any

import jinja2
import jinja2.meta
from jinja2.sandbox import SandboxedEnvironment

from spanscore.errors import InputError, choose, setting
from spanscore.formats.text import read_text
from spanscore.generated.syntax import render
from spanscore.systems.predictor import Predictor, Setup, Task
from spanscore.systems.settings import Prompting
from spanscore.tagging.inputs import text_of

_VARIABLES = ("sentence", "types", "examples", "output_format")


class LanguageModel(Predictor):
    def __init__(self, name: str, prompting: Prompting) -> None:
        self.name, self.prompting = name, prompting
        prompt = prompting.prompt or Path(__file__).with_name("prompt.jinja")
        self._source = read_text(prompt) if isinstance(prompt, Path) else prompt
        self._template = _compile(self._source)
        self._context: dict[str, Any] = {}
        self._separator = " "

    def details(self) -> dict[str, Any]:
        raise NotImplementedError

    def prepare(self, task: Task) -> Setup:
        self._separator = "" if task.per_character else " "
        self._context = {
            "types": list(task.types),
            "examples": self._examples(task),
            "output_format": task.output_format,
        }
        prompt = {"template": self._source, **self._context, "text": self.prompt(["{sentence}"])}
        return Setup({**self.details(), "prompt": prompt}, output_format=task.output_format)

    def prompt(self, tokens: list[str]) -> str:
        sentence, _ = text_of(tokens, self._separator)
        try:
            return self._template.render(sentence=sentence, **self._context)
        except (jinja2.TemplateError, TypeError) as error:
            raise InputError(f"The prompt template failed: {error}. Correct it.") from None

    def _examples(self, task: Task) -> list[dict[str, str]]:
        shots, output_format = self.prompting.shots, task.output_format
        if not shots:
            return []
        corpus = task.training()
        if shots > len(corpus):
            raise InputError(
                f"{setting('shots')} is {shots}, but training has {len(corpus)} sentences."
            )
        rows = corpus.sentences(corpus.spans.outermost())
        # Sentences with mentions come first: an example without one shows nothing of the format.
        order = random.Random(task.seed).sample(rows, len(rows))
        return [
            {
                "sentence": self._separator.join(row.tokens),
                "answer": render(row.tokens, row.spans, output_format),
            }
            for row in sorted(order, key=lambda row: not row.spans)[:shots]
        ]


def _compile(source: str) -> jinja2.Template:
    environment = SandboxedEnvironment(trim_blocks=True, undefined=jinja2.StrictUndefined)
    try:
        used = jinja2.meta.find_undeclared_variables(environment.parse(source))
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"The prompt template, line {error.lineno}: {error.message}") from None
    for name in sorted(used):
        choose("prompt variable", name, _VARIABLES)
    if "sentence" not in used:
        raise InputError("The prompt template never shows the sentence. Add {{ sentence }} to it.")
    return environment.from_string(source)
