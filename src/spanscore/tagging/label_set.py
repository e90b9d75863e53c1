"""A model's labels, and how its tag for a subword becomes tags for tokens."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.schemes import (
    BARE,
    BEGIN,
    END,
    INSIDE,
    SCHEMES,
    SINGLE,
    UNTYPED,
    is_padding,
    is_placeholder,
    read_alphabet,
)
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, listing, notices, setting
from spanscore.tagging.subwords import Encoded


class LabelSet:
    """`tags` are the labels with their letters in front, whatever the model's own spelling."""

    def __init__(
        self, model: str, labels: Sequence[str], scheme: str = "auto", suffix: bool = False
    ) -> None:
        if any(map(is_placeholder, labels)):
            raise InputError(
                f"{model} names its labels {listing(labels, 3)}, which say nothing about types. "
                f"Give the names in id order with {setting('labels')}, as in O,B-PER,I-PER, or "
                "set id2label in its config. If it was never fine-tuned, use spanscore train."
            )
        if padding := [label for label in labels if is_padding(label)]:
            notices.info(f"{model} has the labels {listing(padding)}, which are read as O.")
        usable = Tags.from_rows([["O" if is_padding(label) else label for label in labels]])
        usable = replace(usable, locate=lambda position: f"id {position}")
        alphabet = read_alphabet(usable, f"labels of {model}", scheme, suffix)
        # All labels are known here, so a lack of B means IO and not IOB2 with errors.
        self.scheme = "IO" if alphabet.detected == frozenset("I") else alphabet.scheme
        self.types = alphabet.types
        self._roles: list[int] = [alphabet.role[tag_id] for tag_id in usable.ids.tolist()]
        self._types: list[int] = alphabet.type[usable.ids].tolist()
        self.tags = [
            self._tag(alphabet.letters[tag_id], type_id) if role else "O"
            for tag_id, role, type_id in zip(usable.ids, self._roles, self._types, strict=True)
        ]
        self._ids = {tag: n for n, tag in enumerate(self.tags) if not is_padding(labels[n])}

    def spread(self, encoded: Encoded, labels: Sequence[int]) -> list[str]:
        """A tag for every token. One without a subword continues a mention around it, or is O."""
        begin, inside, end, _ = SCHEMES[self.scheme].letters
        tags = ["O"] * encoded.size
        previous, reached = None, 0
        for (first, stop), label in zip(encoded.ranges, labels, strict=True):
            role, type_id = self._roles[label], self._types[label]
            if role:
                middle = self._tag(inside, type_id)
                if first > reached and previous is not None and self._continues(previous, label):
                    tags[reached:first] = [middle] * (first - reached)
                tags[first:stop] = [self.tags[label] if stop - first == 1 else middle] * (
                    stop - first
                )
                if stop - first > 1 and role in (BEGIN, SINGLE):
                    tags[first] = self._tag(begin, type_id)
                if stop - first > 1 and role in (END, SINGLE):
                    tags[stop - 1] = self._tag(end, type_id)
            previous, reached = label, stop
        return tags

    def id_of(self, tag: str) -> int:
        """A model may lack a tag that its data never had, such as B-PER. Another then stands in."""
        name = tag if self.scheme == "plain" else tag.partition("-")[2]
        wanted = [tag]
        if tag != "O":
            letters = SCHEMES[self.scheme].letters
            wanted += [
                self._tag(letter, self.types.index(name))
                for letter in (tag[0], *letters[1:], letters[0])
            ]
        for candidate in wanted:
            if candidate in self._ids:
                return self._ids[candidate]
        raise InputError(f"The labels have no {tag}. Add it to {setting('labels')}.")

    def allowed_steps(self) -> tuple[Array, Array]:
        """In IOB2: which labels may start a sentence, and which may follow each label."""
        labels = range(len(self.tags))
        starts = np.array([role != INSIDE for role in self._roles])
        return starts, np.array(
            [[starts[b] or self._continues(a, b) for b in labels] for a in labels]
        )

    def _continues(self, previous: int, label: int) -> bool:
        is_open = self._roles[previous] in (BEGIN, INSIDE)
        same_type = self._types[previous] == self._types[label]
        return is_open and same_type and self._roles[label] in (INSIDE, END)

    def _tag(self, letter: str, type_id: int) -> str:
        name = self.types[type_id]
        return name if letter == BARE else letter if name == UNTYPED else f"{letter}-{name}"
