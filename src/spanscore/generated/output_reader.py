"""From generated text to predicted mentions, under stated policies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.spans import Span, SpanTable
from spanscore.errors import InputError, counted, quoted, setting, warn
from spanscore.generated.folding import fold
from spanscore.generated.json_list import seems_to_list_mentions
from spanscore.generated.policy import Policy
from spanscore.scoring.options import Options

_TELLTALES = {"markup": "@@", "xml": "</entity>", "json": '"type"'}


class OutputReader:
    """Reads outputs chunk by chunk, and counts what it could not use."""

    def __init__(self, policy: Policy, options: Options) -> None:
        self.policy, self.options = policy, options
        self.tallies = Counter({"unaligned": 0, "unknown_type": 0})
        self._renames = dict(options.prediction_map)
        self._ontology = None if policy.known_types is None else frozenset(policy.known_types)
        self._mapped_ontology = {
            options.mapped_type(n, predicted=False) for n in self._ontology or ()
        }
        self._found_any = False
        self._unread: list[str] = []
        self._formats_seen: set[str] = set()

    def read(self, gold: Corpus, outputs: Sequence[str], gold_spans: SpanTable) -> Corpus:
        """Mentions keep the types that the model wrote; scoring maps them."""
        from spanscore.generated.placing import read_output

        types = {*gold_spans.types, *self._renames, *(self._ontology or ())}
        rows: list[list[Span]] = []
        loose: list[list[Span]] = []
        for tokens, references, output in zip(
            gold.tokens(), gold_spans.rows(), outputs, strict=True
        ):
            mentions = read_output(output, tokens, self.policy.output_format, types)
            self._found_any |= bool(mentions)
            is_unread_json = not mentions and self.policy.output_format == "json"
            if is_unread_json and seems_to_list_mentions(output):
                self._unread.append(output)
            self._formats_seen |= {name for name, mark in _TELLTALES.items() if mark in output}
            placed, unplaced = self._apply_policy(mentions, references)
            rows.append(_over_blank_edges(placed, references, tokens))
            loose.append(unplaced)
        return Corpus("outputs", gold.offsets, SpanTable.from_rows(rows, loose))

    def warn_of_format(self) -> None:
        if self._unread:
            warn(
                f"Found no mention in the JSON of {counted(len(self._unread), 'output')}, "
                f"such as {quoted(self._unread[0])}. Ask the model for the keys 'text' and 'type'."
            )
        others = sorted(self._formats_seen - {self.policy.output_format})
        if others and not self._found_any:
            warn(
                f"No output has a mention in the {self.policy.output_format} format, but some "
                f"look like {others[0]}. If so, pass {setting('output_format', others[0])}."
            )

    def _apply_policy(
        self, mentions: Iterable[Any], references: list[Span]
    ) -> tuple[list[Span], list[Span]]:
        placed, loose, seen = [], [], set()
        gold_types = {self.options.mapped_type(span.label, predicted=False) for span in references}
        for span, text, is_placed in mentions:
            label = self._renames.get(span.label, span.label)
            identity = (span.start, span.end, label, "" if is_placed else fold(text))
            if label is None or identity in seen:
                continue
            seen.add(identity)
            is_scored = self.options.scored_type(span.label, predicted=True) is not None
            is_known = self._ontology is None or label in self._ontology
            mapped = self.options.mapped_type(span.label, predicted=True)
            is_known |= mapped in self._mapped_ontology
            if not is_placed:
                self.tallies["unaligned"] += is_scored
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


def check_outputs(outputs: Sequence[Any]) -> None:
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
            solid = [index for index in range(start, end) if tokens[index].strip()]
            if solid:
                wider[solid[0], solid[-1] + 1] = (start, end)
    return [Span(*wider.get(span[:2], span[:2]), span.label) for span in spans] if wider else spans
