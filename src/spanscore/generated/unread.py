"""Tells an answer that says "no mentions" from one that could not be read, and counts both."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator

from rapidfuzz.fuzz import partial_ratio

from spanscore.annotation.folding import fold
from spanscore.errors import counted, quoted, setting
from spanscore.generated.loose_json import Container, parse_loosely
from spanscore.generated.source_text import SourceText

_FENCE = re.compile(r"```\w*|</?(?:answer|output|response|result|sentence|text|s|p)>")
_NOTHING = re.compile(
    r"\W*(?:(?:none|null|n/a)\W*$|(?:there (?:are|is) )?no (?:\w+ )?(?:entit|mention))", re.I
)
_MARKS = "[]<>{}()|*#=_"
_BRACKETED = re.compile(r"[\[<]/?([\w /-]{1,80})")
_LABELLED = re.compile(r"""\b[\w-]{1,80}(?=["']?\s?[:=\t])|(?<=[/:=\t-])\s?\w+""")
_SHAPES = {
    "markup": re.compile("@@"),
    "xml": re.compile(r"</[\w -]{1,80}>"),
    "json": re.compile(r"""[\[{]\s{0,40}[\[{(]?\s{0,40}["']"""),
}
_NEAR_COPY = 80
# The share of answers from which a kind of them is more than a model's ordinary errors.
_MANY_UNREAD, _MOST = 0.1, 0.5


class AnswerCounts:
    """The answers of each kind, with the first of each as an example."""

    def __init__(self, output_format: str) -> None:
        self.output_format = output_format
        self.counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, kind: str, example: str = "") -> None:
        self.counts[kind] += 1
        if not self._examples.get(kind):
            self._examples[kind] = example.strip()

    def add_empty(self, answer: str, source: SourceText, types: Collection[str]) -> None:
        """Counts an answer without mentions, unless it is a sound way of saying so."""
        plain = _FENCE.sub("", answer).strip()
        says_so = _NOTHING.match(plain) and "[" not in plain and "<" not in plain
        if says_so or plain in ("[]", "{}") or not (plain or source.folded):
            return
        if self.output_format == "json":
            is_sound, is_marked = _judge_list(plain, source)
            is_marked |= not is_sound and _is_marked(plain, source, types)
        else:
            is_marked = _is_marked(plain, source, types)
            folded = fold(plain)[: 2 * len(source.folded) + 2000]
            is_sound = source.folded in folded or (
                2 * len(folded) > len(source.folded)
                and partial_ratio(source.folded[:500], folded) >= _NEAR_COPY
            )
        if is_marked or not is_sound:
            self.add("unread", answer)
            if is_marked:
                self.add("marked", answer)

    def add_read(self, answer: str, source: SourceText, types: Collection[str]) -> None:
        """Counts an answer that has, beside its mentions, some in another kind of markup."""
        if self.output_format == "json":
            return
        for found in _BRACKETED.finditer(answer):
            is_asked_for = self.output_format == "xml" and found[0][0] == "<"
            is_type = found[1] in types or found[1].partition(" ")[0] in types
            wraps_markup = "@@" in answer[found.end() : found.end() + 3]
            if is_type and not (is_asked_for or wraps_markup or fold(found[0]) in source.folded):
                self.add("partly read", answer)
                return

    def tallies(self) -> dict[str, int]:
        """Each is part of a result only where it occurs."""
        names = {
            "empty": "empty_answers",
            "unread": "unread_answers",
            "refused": "refused",
            "thinking": "cut_off_thinking",
        }
        return {name: self.counts[kind] for kind, name in names.items() if self.counts[kind]}

    def doubts(self) -> Iterator[str]:
        counts, total = self.counts, self.counts["answers"]

        def some(kind: str) -> str:
            example = self._examples.get(kind)
            return counted(counts[kind], "output") + (
                f", such as {quoted(example)}" if example else ""
            )

        if counts["refused"]:
            yield (
                f"The service refused or filtered {counted(counts['refused'], 'request')} "
                f"({quoted(self._examples['refused'])}). Their mentions count as missed."
            )
        if counts["thinking"]:
            yield (
                f"{counted(counts['thinking'], 'output')} ended while the model was thinking, so "
                f"their mentions count as missed. Run it with a higher {setting('max_new_tokens')}."
            )
        if counts["untagged"] and counts["opened by the prompt"] > _MOST * total:
            yield (
                f"Most outputs close their thoughts, but not {some('untagged')}. If those "
                "were cut off while thinking, their thoughts are scored as answers. Empty them."
            )
        is_many = counts["unread"] >= _MANY_UNREAD * total and counts["unread"] > 0
        if counts["marked"] or (is_many and (counts["unread"] > 1 or self._examples["unread"])):
            self._examples["unread"] = self._examples.get("marked") or self._examples["unread"]
            name = "JSON" if self.output_format == "json" else self.output_format
            yield (
                f"Found no mention in the {name} of {some('unread')}, which could not be read "
                f"(of {total:,} in all). {self._advice(self._examples['unread'])}"
            )
        elif counts["missed"] > max(1, _MOST * counts["with references"]):
            yield (
                f"There is no mention in {counts['missed']:,} of the {counts['with references']:,} "
                f"answers for sentences that have some. {self._advice('')}"
            )
        if counts["partly read"]:
            yield f"Some markup could not be read in {some('partly read')}. {self._advice('')}"
        if counts["astray"] > max(1, _MOST * (total - counts["empty"])):
            yield (
                f"The mentions are not in the sentence for {some('astray')}. Check that the "
                "answers are in the order of the sentences."
            )

    def _advice(self, example: str) -> str:
        for name, shape in _SHAPES.items():
            if name != self.output_format and shape.search(example):
                return f"If the answers are {name}, pass {setting('output_format', name)}."
        wanted = {
            "markup": "TYPE @@ text ##",
            "xml": '<entity type="TYPE">text</entity>',
            "json": "the keys 'text' and 'type'",
        }
        return f"Ask the model for {wanted[self.output_format]}."


def _is_marked(answer: str, source: SourceText, types: Collection[str]) -> bool:
    """Whether it has brackets, or names of types beside punctuation, that the sentence lacks."""
    if any(answer.count(mark) > source.text.count(mark) for mark in _MARKS):
        rest = answer.replace(source.text, "", 1)  # remarks around a whole copy may have any
        if rest == answer or any(name in rest for name in types) or _SHAPES["json"].search(rest):
            return True
    known = {fold(name) for name in types if fold(name) not in source.folded}
    labels = _LABELLED.findall(answer[:10_000])
    words = {name for name in types if name.isupper() and name not in source.text}
    return any(fold(label) in known for label in labels) or not words.isdisjoint(answer.split())


def _judge_list(answer: str, source: SourceText) -> tuple[bool, bool]:
    """Whether it has an empty list, and whether it lists something else instead."""
    has_empty = has_values = has_names = False
    pending = [parse_loosely(answer)]
    while pending:
        container = pending.pop()
        has_empty |= container.is_closed and container.bracket != "(" and not container.entries
        for key, value in container.entries:
            if isinstance(value, Container):
                pending.append(value)
            elif container.bracket and fold(str(value)) not in ("", source.folded):
                has_values = True
                is_token = container.bracket == "[" and len(container.entries) == len(source.tokens)
                is_name = isinstance(value, str) and fold(value) in source.folded and not is_token
                has_names |= is_name or (key or "").lower() in ("start", "label", "type")
    # `[PER Ada] ran` parses as an empty list.
    has_empty &= bool(re.search(r"\[\s*\]|\{\s*\}", answer))
    is_other = any(answer.count(mark) > source.text.count(mark) for mark in "@<[")
    return has_empty, has_names or (not has_empty and (has_values or is_other))
