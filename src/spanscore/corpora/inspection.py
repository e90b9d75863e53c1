"""What a corpus holds, and what is wrong with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.decoding import Chunks, Decoding
from spanscore.annotation.schemes import commonest_scheme, read_alphabet, tag_problem
from spanscore.annotation.span_table import SpanTable
from spanscore.corpora.builtin.ace2005 import PUBLISHED_COVERAGE, PUBLISHED_MENTIONS
from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest
from spanscore.corpora.source import Source
from spanscore.errors import InputError, counted, notices, quoted, silence, warn
from spanscore.scoring.engine import Annotation
from spanscore.scoring.options import Options
from spanscore.scoring.tag_input import scored_positions
from spanscore.tables import Cell, Table, Tabular, percent

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Findings(Tabular):
    """`parts` has what was found in each corpus, since a dataset's name may stand for several."""

    parts: tuple[dict[str, Any], ...]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. For several corpora, a list of that under `datasets`."""
        return dict(self.parts[0]) if len(self.parts) == 1 else {"datasets": list(self.parts)}


class Statistics(Findings):
    """The numbers of documents, sentences, tokens and mentions."""

    def tables(self) -> list[Table]:
        """For each corpus, its totals and its mentions by type."""
        return [table for part in self.parts for table in _statistics_tables(part)]

    def to_pandas(self) -> pd.DataFrame:
        """A row for each corpus. `types` maps each type to its number of mentions."""
        import pandas as pd

        return pd.DataFrame(list(self.parts))


class Validation(Findings):
    """The ill-formed tags."""

    @property
    def problems(self) -> list[str]:
        """What is wrong with each, after its place."""
        return [problem for part in self.parts for problem in part["problems"]]

    @property
    def valid(self) -> bool:
        """Whether there is none."""
        return not self.problems

    def tables(self) -> list[Table]:
        """One table, with a row for each problem."""
        rows = [[part["dataset"], problem] for part in self.parts for problem in part["problems"]]
        notes = [f"{part['dataset']} is valid." for part in self.parts if part["valid"]]
        return [Table(["dataset", "problem"], rows, notes=notes)]


def well_formed(source: Source, options: Options) -> Corpus:
    """The whole corpus as spans, with a warning if that took repairs."""
    corpus = _without_padding(source.whole(), options)
    return replace(corpus, annotation=_repaired(corpus, source, options))


def well_formed_chunks(source: Source, options: Options) -> Callable[[], Iterator[Corpus]]:
    """As `well_formed`, without holding the text. Only all the tags show their scheme, so they
    are decoded first, and each call reads the text again.
    """
    spans = _repaired(_tags_alone(source, options), source, options)

    def chunks() -> Iterator[Corpus]:
        done, again = 0, (_without_padding(chunk, options) for chunk in source.read())
        while True:
            with silence():  # the first reading has spoken
                chunk = next(again, None)
            if chunk is None:
                return
            yield replace(chunk, annotation=spans.part(done, done + len(chunk)))
            done += len(chunk)

    return chunks


def _repaired(corpus: Corpus, source: Source, options: Options) -> SpanTable:
    spans, reading = _decoded(corpus, source, options)
    if reading.repairs:
        warn(
            f"{source.name} has {counted(reading.repairs, 'ill-formed mention')} as "
            f"{reading.scheme}, repaired by {options.repair_references}. "
            "`spanscore data validate` lists them. To score a file as it is written, with any "
            "repair, use spanscore.score_files."
        )
    return spans


def statistics_of(source: Source, options: Options, request: DataRequest) -> dict[str, Any]:
    corpus = _tags_alone(source, options)
    spans, reading = _decoded(corpus, source, options)
    counts = np.bincount(spans.type, minlength=len(spans.types)).tolist()
    return {
        "dataset": source.name,
        "split": source.split,
        "format": source.format,
        "sentences": len(corpus),
        "tokens": int(corpus.offsets[-1]),
        "mentions": len(spans),
        "outermost": len(spans if spans.is_flat() else spans.hulls().outermost()),
        **({"discontinuous": int(spans.is_discontinuous().sum())} if spans.has_gaps else {}),
        "documents": len(set(corpus.documents)) if corpus.documents else None,
        "scheme": reading.scheme,
        "ill_formed": reading.repairs,
        "types": {name: count for name, count in zip(spans.types, counts, strict=True) if count},
        **_beside_published(source, request),
    }


def _statistics_tables(values: Mapping[str, Any]) -> list[Table]:
    names = [
        "format",
        "documents",
        "sentences",
        "tokens",
        "mentions",
        "outermost",
        "discontinuous",
        "ill_formed",
        "scheme",
    ]
    shown = {name.replace("_", "-"): values[name] for name in names if values.get(name) is not None}
    notes = []
    if "published_mentions" in values:
        notes.append(
            f"Published, from other preprocessing: {values['published_mentions']} mentions."
        )
    if "coverage" in values:
        notes.append(
            f"Coverage {percent(values['coverage'])}%; Lin et al. report {PUBLISHED_COVERAGE}%."
        )
    title = " ".join(filter(None, (values["dataset"], values["split"])))
    types: list[list[Cell]] = [list(pair) for pair in values["types"].items()]
    return [
        Table(list(shown), [list(shown.values())], (), title, notes),
        Table(["type", "mentions"], types),
    ]


def validation_of(source: Source, options: Options) -> dict[str, Any]:
    problems = list(_ill_formed_tags(source, options))
    return {"dataset": source.name, "valid": not problems, "problems": problems}


def _ill_formed_tags(source: Source, options: Options) -> Iterator[str]:
    """Every tag that is not one, is not of the scheme, or may not stand where it does."""
    if (tags := _tags_alone(source, options).tags) is None:
        return
    scheme, suffix = _for(source, options).scheme_references, options.suffix
    if scheme == "auto":
        frequencies = np.bincount(tags.ids, minlength=len(tags.names)).tolist()
        counts: Counter[Any] = Counter()
        for name, frequency in zip(tags.names, frequencies, strict=True):
            counts[name] += frequency
        scheme, suffix = commonest_scheme(+counts, suffix)
    faults = [tag_problem(name, scheme, suffix) for name in tags.names]
    positions = np.flatnonzero(np.array([*map(bool, faults)], bool)[tags.ids]).tolist()
    found = [(at, f"{quoted(tags.names[tags.ids[at]])} {faults[tags.ids[at]]}") for at in positions]
    tags = replace(
        tags, names=tuple("O" if f else n for n, f in zip(tags.names, faults, strict=True))
    )
    found += Chunks(tags, read_alphabet(tags, "tags", scheme, suffix)).problems()
    for position, problem in sorted(found):
        yield f"{tags.place(position)}: {problem}"


def _tags_alone(source: Source, options: Options) -> Corpus:
    chunks = [replace(chunk.without_text(), fields=None) for chunk in source.read()]
    return _without_padding(Corpus.join(chunks), options)


def _decoded(corpus: Corpus, source: Source, options: Options) -> tuple[SpanTable, Decoding]:
    return Annotation.of(corpus.tags or corpus.spans, "references", _for(source, options)).decoded()


def _without_padding(corpus: Corpus, options: Options) -> Corpus:
    kept = scored_positions(corpus.tags, options) if corpus.tags else None
    if kept is None:
        return corpus
    notices.info(f"{corpus.source}: left out {corpus.offsets[-1] - len(kept):,} ignored positions.")
    return corpus.keep(kept)


def _for(source: Source, options: Options) -> Options:
    is_stated = options.scheme_references != "auto"
    return options if is_stated else replace(options, scheme_references=source.scheme)


def _beside_published(source: Source, request: DataRequest) -> dict[str, Any]:
    options = source.options
    is_standard = options.partition == "lu-roth" and options.boundary == "extent"
    if not is_standard or len(options.kinds) < 3 or source.limit:
        return {}
    values: dict[str, Any] = {
        "published_mentions": PUBLISHED_MENTIONS[str(options.mentions)][source.split or ""]
    }
    if (source.split, options.mentions) == ("test", "outermost"):
        with suppress(InputError):  # a partial copy may lack the training documents
            train, test = (
                find_dataset(source.name, request).training_source().whole(),
                source.whole(),
            )
            seen, texts = set(train.mention_texts()), test.mention_texts()
            values["coverage"] = sum(text in seen for text in texts) / max(len(texts), 1)
    return values
