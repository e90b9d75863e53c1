"""What every language model shares: the prompt, its examples and the limit on the answer."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import jinja2.meta
from jinja2.sandbox import SandboxedEnvironment

from spanscore.annotation.corpus import Sentence
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, choose, setting
from spanscore.formats.text import read_text
from spanscore.generated.replies import Reply
from spanscore.generated.syntax import render
from spanscore.runs.predictions import Failure
from spanscore.systems.predictor import Predictor, Setup, Task
from spanscore.systems.settings import Prompting
from spanscore.tagging.inputs import Sentences, text_of

_VARIABLES = ("sentence", "types", "examples", "output_format")


class PromptedSentence(NamedTuple):
    prompt: str
    sentence: str


class LanguageModel(Predictor):
    def __init__(self, name: str, prompting: Prompting) -> None:
        self.name, self.prompting = name, prompting
        prompt = prompting.prompt or Path(__file__).with_name("prompt.jinja")
        self._source = read_text(prompt) if isinstance(prompt, Path) else prompt
        self._template = _compile(self._source)
        # The template's variables for each type that is asked for alone, or for `None`.
        self._contexts: dict[str | None, dict[str, Any]] = {}
        self._separator = " "

    def details(self) -> dict[str, Any]:
        raise NotImplementedError

    def answer(
        self, questions: Sequence[PromptedSentence]
    ) -> Iterator[tuple[int, Reply | Failure]]:
        """Each question's position with its `output`, `truncated` and `usage`, or a `failure`."""
        raise NotImplementedError

    def prepare(self, task: Task) -> Setup:
        self._separator = task.separator
        rows = self._example_rows(task)
        # The examples may have types that the scored data lacks.
        labels = {span.label for row in rows for span in row.spans}
        others = {label: label for label in labels.difference(task.types)}
        whole = self._context(task, rows, task.names, others)
        self._contexts = {None: whole}
        if self.prompting.per_type:
            if not task.names:
                raise InputError(f"{setting('per_type')} needs types, and the data has none.")
            self._contexts = {
                label: self._context(task, rows, {label: name}, {})
                for label, name in task.names.items()
            }
        text = self.prompt_for("{sentence}")
        prompt = {"template": self._source, **whole, "text": text}
        prompt |= {"per_type": True} if self.prompting.per_type else {}
        return Setup({**self.details(), "prompt": prompt}, output_format=task.output_format)

    def predict(self, sentences: Sentences) -> Iterator[tuple[int, Reply | Failure]]:
        asked = list(self._contexts)
        questions = [
            PromptedSentence(self._prompt(text, context), text)
            for text in (text_of(tokens, self._separator)[0] for tokens in sentences)
            for context in self._contexts.values()
        ]
        if not self.prompting.per_type:
            yield from self.answer(questions)
            return
        partial: dict[int, dict[str | None, Reply | Failure]] = defaultdict(dict)
        for position, reply in self.answer(questions):
            index, turn = divmod(position, len(asked))
            partial[index][asked[turn]] = reply
            if len(partial[index]) == len(asked):
                answers = partial.pop(index)
                yield index, _joined({str(label): answers[label] for label in asked})

    def prompt_for(self, sentence: str) -> str:
        """Where each type is asked for alone, the prompt for the first."""
        return self._prompt(sentence, next(iter(self._contexts.values())))

    def _prompt(self, sentence: str, context: Mapping[str, Any]) -> str:
        try:
            return self._template.render(sentence=sentence, **context)
        except (jinja2.TemplateError, TypeError) as error:
            raise InputError(f"The prompt template failed: {error}. Correct it.") from None

    def _context(
        self, task: Task, rows: list[Sentence], asked: Mapping[str, str], others: Mapping[str, str]
    ) -> dict[str, Any]:
        names, examples = {**others, **asked}, []
        for row in rows:
            spans = [
                Span(*span[:2], names[span.label]) for span in row.spans if span.label in names
            ]
            answer = render(row.tokens, spans, task.output_format)
            examples.append(
                {"sentence": row.text or self._separator.join(row.tokens), "answer": answer}
            )
        types = list(asked.values())
        return {"types": types, "examples": examples, "output_format": task.output_format}

    def _example_rows(self, task: Task) -> list[Sentence]:
        shots = self.prompting.shots
        if not shots:
            return []
        corpus = task.training()
        if shots > len(corpus):
            raise InputError(
                f"{setting('shots')} is {shots}, but training has {len(corpus)} sentences."
            )
        rows = corpus.sentences(spans := corpus.spans.outermost())
        if corpus.texts:  # their tokens were cut at the mentions, so the text itself is marked up
            pairs = zip(corpus.spelt(), corpus.in_characters(spans), strict=True)
            rows = [Sentence(list(text), spans, text=text) for (text, _), spans in pairs]
        # Sentences with mentions come first: an example without one shows nothing of the format.
        order = random.Random(task.seed).sample(rows, len(rows))
        return sorted(order, key=lambda row: not row.spans)[:shots]


def _joined(answers: Mapping[str, Reply | Failure]) -> Reply | Failure:
    """One sentence's answers, each for one type."""
    replies: dict[str, Reply] = {}
    usage: Counter[str] = Counter()
    for label, answer in answers.items():
        if isinstance(answer, Failure):
            return answer
        usage.update(answer.usage)
        replies[label] = answer._replace(usage=None)
    return Reply(
        "\n".join(reply.text for reply in replies.values()),
        any(reply.truncated for reply in replies.values()),
        usage=dict(usage),
        per_type=replies,
        latencies=tuple(seconds for reply in replies.values() for seconds in reply.latencies),
    )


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
