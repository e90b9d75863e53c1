"""Reads CoNLL-U and CoNLL-U Plus, with entities under a key of MISC or in a column."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.schemes import split_tag
from spanscore.errors import InputError, listing, quoted, setting, warn
from spanscore.formats import field_names as names
from spanscore.formats.columns.bulk import read_columns
from spanscore.formats.columns.layout import (
    BLANKS,
    Layout,
    Row,
    column_named,
    is_clearly_tag,
    is_column_number,
)
from spanscore.formats.columns.pieces import with_distinct_ids
from spanscore.formats.infer.column_mentions import are_chunk_tags
from spanscore.formats.infer.marks import CONLLU_COLUMNS, CONLLU_DECLARED, CONLLU_ID, conllu_cells
from spanscore.formats.plan import ReadPlan

_KEYS = ("ner", "ne", "name", "nertag", "netag", "namedentity", "entity", "label")
_TAG = re.compile(r"O$|[BIMELSU][-_].")
_NUMBERED = re.compile(r"[^\W\d_]\w*_[0-9]+(?:-[^\W\d_]\w*_[0-9]+)*")
# The letters of the first, an inner and the last word of a token that has one tag for all.
_SPREAD = {"B": "BII", "S": "BIE", "E": "IIE", "U": "BIL", "L": "IIL"}
_SURVEYED_VALUES = 200

Place = int | str


def read_conllu(plan: ReadPlan) -> Iterator[Corpus]:
    header, values = _survey(plan)
    place = _chosen(plan.source, header, values, plan)
    form = plan.options.token_column or ("FORM" if "FORM" in header else "2")
    token = column_named(form, header, plan.source, setting("token_column"))
    # NameTag numbers its mentions in place of tags, and joins nested ones with a hyphen.
    marked = [value for value in values.get(place, ()) if value != "O"]
    is_numbered = bool(marked) and not any(map(is_clearly_tag, marked))
    is_numbered = is_numbered and all(map(_NUMBERED.fullmatch, marked))
    depth = 1 + max(value.count("-") for value in marked) if is_numbered else 1
    words = _Rewriter(plan.source, header, token, place, depth if is_numbered else 0)
    layout = Layout("\t", 2 + depth, 1, 2, index=0, layers=tuple(range(3, 2 + depth)))
    blocks = map(words.as_columns, plan.file.blocks())
    layout = replace(layout, keeps_fields=plan.keeps_fields)
    return with_distinct_ids(read_columns(blocks, plan.source, layout))


def _misc(cell: str) -> dict[str, str]:
    """An item without a key has the key `MISC`."""
    items = (item.partition("=") for item in cell.split("|") if item != "_")
    return dict((key, value) if equals else ("MISC", key) for key, equals, value in items)


def _survey(plan: ReadPlan) -> tuple[list[str], dict[Place, Counter[str]]]:
    """The columns' names, and the values of each column and each key of MISC."""
    header: list[str] = []
    values: dict[Place, Counter[str]] = defaultdict(Counter)
    for line in plan.file.lines():
        if line.startswith("#") or not line.strip():
            if not header and (declared := CONLLU_DECLARED.match(line)):
                header = declared[1].split()
            continue
        row = conllu_cells(line)
        header = header or [*CONLLU_COLUMNS, *[""] * (len(row) - len(CONLLU_COLUMNS))]
        for column, (name, cell) in enumerate(zip(header, row, strict=False)):
            if cell in BLANKS or name in ("ID", "FORM", "LEMMA", "HEAD"):
                continue
            for place, value in _misc(cell).items() if name == "MISC" else [(column, cell)]:
                seen = values[place]
                if value in seen or len(seen) < _SURVEYED_VALUES or "-" in value:
                    seen[value] += 1
    if not header:
        raise InputError(f"{plan.source} has no tokens. Check that it is the right file.")
    return header, values


def _chosen(
    source: str, header: list[str], values: dict[Place, Counter[str]], plan: ReadPlan
) -> Place:
    def name(place: Place) -> str:
        return place if isinstance(place, str) else header[place] or str(place + 1)

    def is_usual(place: Place) -> bool:
        return names.simplified(name(place).rpartition(":")[2]) in _KEYS

    def holds_entities(place: Place) -> bool:
        seen = values[place]
        if is_usual(place):
            return not any("(" in value for value in seen)  # coreference, under `Entity`
        tags = sum(count for value, count in seen.items() if _TAG.match(value))
        return 2 * tags > seen.total() and not are_chunk_tags(seen.elements())

    keys = sorted(place for place in values if isinstance(place, str))
    has_keys = f"Its MISC has the keys {listing(keys)}." if keys else "Its MISC is empty."
    if asked := plan.shared_column:
        if asked not in values and (asked in header or is_column_number(asked)):
            column = column_named(asked, header, source, plan.tag_flag)
            if header[column] != "MISC":
                return column
        elif asked in values:
            if any("(" in value for value in values[asked]):
                raise InputError(
                    f"{source}: {quoted(asked)} holds the brackets of coreference, such as "
                    f"{quoted(next(iter(values[asked])))}, and no entity tags. {has_keys}"
                )
            return asked
        elif plan.options.tag_column:
            raise InputError(
                f"{source} has no {quoted(asked)}, which {plan.tag_flag} names. {has_keys}"
            )
    found = list(filter(holds_entities, values))
    predicted = [place for place in found if names.is_prediction_name(name(place))]
    gold = [place for place in found if place not in predicted]
    if plan.paired and not (predicted and gold):
        raise InputError(
            f"{source} holds one annotation. Pass the predictions after it, or name both with "
            f"{setting('tag_column')} and {setting('prediction_column')}."
        )
    found = (predicted if plan.side == "predictions" else gold) or found
    if not found:
        problem = f"{source} has no entity tags, such as NER=B-PER. {has_keys}"
        if plan.side == "references":
            raise InputError(f"{problem} Name their key or column with {plan.tag_flag}.")
        warn(f"{problem} It is read as predicting nothing; {plan.tag_flag} names a key.")
        return "NER"
    usual = list(filter(is_usual, found)) or found
    problem = f"{source} has tags under several keys or columns: {listing(map(name, found))}."
    if len(usual) > 1:
        raise InputError(f"{problem} Name one with {plan.tag_flag}.")
    if len(found) > 1:
        warn(f"{problem} {name(usual[0])} is read; {plan.tag_flag} chooses another.")
    return usual[0]


@dataclass
class _Rewriter:
    """Rewrites the blocks of a file, line for line, as an index, a word and its tags."""

    source: str
    header: list[str]
    token: int
    place: Place
    numbered_layers: int
    _line: int = 0
    _range: tuple[int, int, str] = (0, -1, "O")
    _open: tuple[str, ...] = ()

    def as_columns(self, block: bytes) -> bytes:
        return "".join(map(self._rewritten, block.decode().split("\n")[:-1])).encode()

    def _rewritten(self, line: str) -> str:
        self._line += 1
        if line.startswith("#") or not line.strip():
            if not line.strip():
                self._range, self._open = (0, -1, "O"), ()
            return line + "\n"
        row = conllu_cells(line)
        index = row[self.header.index("ID")] if "ID" in self.header[: len(row)] else "0"
        if len(row) != len(self.header) or not (found := CONLLU_ID.fullmatch(index)):
            raise InputError(
                f"{self.source}, line {self._line}: {quoted(line)} is not a line of CoNLL-U. Give "
                f"it a number and {len(self.header)} columns in all, with _ for an empty one."
            )
        tag = self._tag(row)
        if found[1] == "-":
            self._range = int(index.partition("-")[0]), int(found[2]), tag or "O"
        elif found[1] and tag not in (None, "O"):
            warn(
                f"{self.source}: empty nodes such as 5.1 are not words, so their tags are not read."
            )
        if found[1]:
            return "#\n"
        tag = tag or self._from_range(int(index))
        return f"{index}\t{row[self.token]}\t{self._layers(tag) if self.numbered_layers else tag}\n"

    def _tag(self, row: Row) -> str | None:
        if isinstance(self.place, int):
            tag = row[self.place]
        else:
            misc = row[self.header.index("MISC")] if "MISC" in self.header else "_"
            tag = _misc(misc).get(self.place, "")
        return None if tag in (*BLANKS, "*") else tag

    def _from_range(self, word: int) -> str:
        """Stanza tags a token such as `du`, and not its words."""
        first, last, tag = self._range
        if not first <= word <= last:
            return "O"
        letter, name = split_tag(tag)
        if letter not in _SPREAD or first == last:
            return tag
        return f"{_SPREAD[letter][(word > first) + (word == last)]}-{name}"

    def _layers(self, tag: str) -> str:
        before, self._open = self._open, () if tag == "O" else tuple(tag.split("-"))
        tags = [
            f"{'I' if name in before[layer : layer + 1] else 'B'}-{name.rpartition('_')[0]}"
            for layer, name in enumerate(self._open)
        ]
        return "\t".join(tags + ["O"] * (self.numbered_layers - len(tags)))
