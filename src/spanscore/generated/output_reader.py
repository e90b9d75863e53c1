"""From generated text to predicted mentions, under stated policies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.folding import fold
from spanscore.annotation.schemes import UNTYPED
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.spans import Span, extent_of, moved, with_extras
from spanscore.errors import InputError, quoted, warn
from spanscore.generated import thinking
from spanscore.generated.policy import Policy
from spanscore.generated.replies import Reply
from spanscore.generated.source_text import SourceText
from spanscore.generated.type_names import TypeFinder, warn_of_unused
from spanscore.scoring.options import Options

if TYPE_CHECKING:
    from spanscore.generated.placing import Generated


class OutputReader:
    """Reads outputs chunk by chunk, and counts what it could not use."""

    def __init__(self, policy: Policy, options: Options) -> None:
        from spanscore.generated.unread import AnswerCounts  # `score` on tags starts without it

        self.policy, self.options = policy, options
        self.tallies = Counter({"unaligned": 0, "unknown_type": 0})
        self._renames = dict(options.prediction_map)
        self._ontology = None if policy.known_types is None else frozenset(policy.known_types)
        self._mapped_ontology = {
            options.mapped_type(n, predicted=False) for n in self._ontology or ()
        }
        self._answers = AnswerCounts(policy.output_format)
        self._types: set[str] = set()

    def read(self, gold: Corpus, replies: Sequence[Reply], gold_spans: SpanTable) -> SpanTable:
        """Mentions keep the types that the model wrote or named; scoring maps them."""
        _check_outputs([reply.text for reply in replies])
        data_types = {*gold_spans.types, *(self._ontology or ())}
        self._types |= data_types
        type_of = TypeFinder(data_types, self.policy.type_names)
        written = {*data_types, *self._renames, *(name for _, name in self.policy.type_names)}
        written |= {name.title() for _, name in self.policy.type_names}
        prompt_opens = sum(thinking.lacks_opening(reply.text) for reply in replies)
        self._answers.counts["opened by the prompt"] += prompt_opens
        rows: list[list[Span]] = []
        loose: list[list[Span]] = []
        texts: Sequence[str | None] = gold.texts or [None] * len(gold)
        for tokens, text, references, whole_reply in zip(
            gold.tokens(), texts, gold_spans.rows(), replies, strict=True
        ):
            source, mentions = SourceText(tokens, text), []
            for asked, reply in whole_reply.parts():
                found = self._read_reply(reply, source, written, asked, prompt_opens > 0)
                for mention in found:
                    label = mention.span.label
                    label = asked if asked and label == UNTYPED else type_of(label)
                    if label != mention.span.label:
                        mention = mention._replace(span=mention.span._replace(label=label))
                    mentions.append(mention)
            self._answers.counts["with references"] += bool(references)
            self._answers.counts["missed"] += bool(references) and not mentions
            placed, unplaced = self._apply_policy(mentions, references)
            whole = [span for span in placed if extent_of(span) is None]
            rows.append(whole if text else _over_blank_edges(whole, references, tokens))
            loose.append([*unplaced, *(span for span in placed if extent_of(span))])
        for name, count in self._answers.tallies().items():
            self.tallies[name] = count
        return SpanTable.from_rows(rows, loose)

    def warn_of_format(self) -> None:
        for doubt in self._answers.doubts():
            warn(doubt)
        warn_of_unused(self._types, self.policy.type_names)

    def _read_reply(
        self,
        reply: Reply,
        source: SourceText,
        types: set[str],
        asked: str | None,
        prompt_opens: bool,
    ) -> list[Generated]:
        """`prompt_opens` says that other outputs begin inside the model's thoughts."""
        from spanscore.generated.placing import read_answer

        answers, output = self._answers, reply.text
        answer, is_thinking = thinking.without_thinking(output, source.text)
        if prompt_opens and output.strip() and not thinking.has_marks(output):
            if reply.truncated:
                answer, is_thinking = "", True
            else:
                answers.add("untagged", output)
        mentions = read_answer(answer, source, self.policy.output_format, types, asked)
        answers.add("answers")
        if mentions:
            answers.add_read(answer, source, types)
            is_from_run = (
                asked is not None or reply.usage is not None
            )  # so it is in its right place
            if not is_from_run and all(span.start == span.end for span, _, _ in mentions):
                answers.add("astray", answer)
            return mentions
        answers.add("empty")
        if reply.refusal:
            answers.add("refused", str(reply.refusal))
        elif is_thinking or reply.was_thinking:
            answers.add("thinking")
        else:
            answers.add_empty(answer, source, types)
        return []

    def _apply_policy(
        self, mentions: Iterable[Generated], references: list[Span]
    ) -> tuple[list[Span], list[Span]]:
        placed, loose, seen = [], [], set()
        gold_types = {self.options.mapped_type(span.label, predicted=False) for span in references}
        for span, text, is_placed in mentions:
            label = self._renames.get(span.label, span.label)
            identity = (span[:2], extent_of(span), label, "" if is_placed else fold(text))
            if label is None or identity in seen:
                continue
            seen.add(identity)
            is_scored = self.options.scored_type(span.label, predicted=True) is not None
            is_known = self._ontology is None or label in self._ontology
            mapped = self.options.mapped_type(span.label, predicted=True)
            is_known |= mapped in self._mapped_ontology
            if not is_placed:
                self.tallies["unaligned"] += is_scored
                if not is_known:  # its string must not match
                    span = with_extras(span, written=None)
                loose += [span] if self.policy.unaligned == "penalize" else []
            elif not is_known:
                self.tallies["unknown_type"] += is_scored
                if self.policy.unknown_types == "discard":
                    continue
                if mapped in gold_types:  # it must not match, although the references use the type
                    loose.append(Span(0, 0, span.label))
                else:
                    placed.append(span)
            else:
                placed.append(span)
        return placed, loose


def _check_outputs(outputs: Sequence[Any]) -> None:
    for index, output in enumerate(outputs):
        if not isinstance(output, str):
            raise InputError(
                f"predictions, sentence {index}: {quoted(output)} is not text. Give one string per "
                "sentence: '' for an empty answer. If a request failed, repeat it."
            )


def _over_blank_edges(spans: list[Span], references: list[Span], tokens: list[str]) -> list[Span]:
    """Text cannot show whether a mention has a blank token at its edge, so either is right."""
    wider = {}
    for start, end, _ in references:
        if not (tokens[start].strip() and tokens[end - 1].strip()):
            filled = [index for index in range(start, end) if tokens[index].strip()]
            if filled:
                wider[filled[0], filled[-1] + 1] = (start, end)
    return [moved(span, [wider[span[:2]]]) if span[:2] in wider else span for span in spans]
