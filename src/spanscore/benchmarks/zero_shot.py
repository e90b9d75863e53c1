"""The table of papers on open NER: seven corpora and their mean, under each paper's protocol."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from spanscore.errors import InputError, SpanscoreWarning, listing, setting
from spanscore.evaluation.plan import ScoringSettings
from spanscore.evaluation.stored import rescore
from spanscore.generated.type_names import parse_type_names
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.runner.settings import RunSettings
from spanscore.runs.folder import RunFolder
from spanscore.scoring.options import Options
from spanscore.systems.settings import LANGUAGE_MODEL, MODEL
from spanscore.tables import Cell, Figure, Table, percent

CORPORA = (
    *("mit/movie", "mit/restaurant", "crossner/ai", "crossner/literature", "crossner/music"),
    *("crossner/politics", "crossner/science"),
)
_PROTOCOLS = {
    "universalner": "sets of normalised strings, without misc",
    "gliner": "exact spans",
    "gollie": "multisets of lower-cased strings",
}
_SOURCE = "table 1 of Zaratiana et al., NAACL 2024, read in a third party's copy"
# Micro F1 in the order of CORPORA, under the protocol that each paper used.
_PUBLISHED = {
    "universalner": {
        "UniNER-7B": (42.4, 31.7, 53.6, 59.3, 67.0, 60.9, 61.1),
        "UniNER-13B": (48.7, 36.2, 54.2, 60.9, 64.5, 61.4, 63.5),
    },
    "gliner": {
        "GLiNER-S": (46.9, 33.3, 50.7, 60.0, 60.9, 61.5, 55.6),
        "GLiNER-M": (42.9, 37.3, 51.8, 59.7, 69.4, 68.6, 58.1),
        "GLiNER-L": (57.2, 42.9, 57.2, 64.4, 69.6, 72.6, 62.6),
    },
    "gollie": {"GoLLIE-7B": (63.0, 43.4, 59.1, 62.7, 67.8, 57.2, 55.5)},
}
# These describe the system. Any other option changes the task, and the papers then do not compare.
_ABOUT_THE_SYSTEM = {name for group in (*MODEL, *LANGUAGE_MODEL) for name in group.names} - {
    "shots"
}
_ABOUT_THE_SYSTEM |= {"output_format", "type_names", "prediction_map", "seeds"}


def as_in_the_papers(run: RunSettings, is_gliner: bool) -> RunSettings:
    """The papers' type names, and for GLiNER the corpus's own tokens, unless others are stated."""
    if not (is_gliner or run.system.is_prompted):
        raise InputError(
            "The zero-shot benchmark needs a model that can be told the types: GLiNER, or a "
            f"language model with {setting('llm', True)} or {setting('endpoint')}."
        )
    reason = f"the result is shown under each of {listing(_PROTOCOLS)}"
    run.scoring.choice.refuse(["protocol", "taxonomy"], reason)
    if "match" in run.scoring.options.stated:
        raise InputError(f"{setting('match')} does not apply: {reason}. Leave it out.")
    names = parse_type_names("type_names", "gliner" if is_gliner else "universalner")
    scoring = replace(run.scoring, policy=run.scoring.policy.unless_stated(type_names=names))
    tagging = run.system.tagging.unless_stated(feed="words") if is_gliner else run.system.tagging
    return replace(run, scoring=scoring, system=replace(run.system, tagging=tagging))


def under_each_protocol(
    folders: Mapping[str, Sequence[RunFolder]], overrides: Mapping[str, Any]
) -> dict[str, Any]:
    """`folders` holds the seeds of each corpus that is finished."""
    is_comparable = overrides.keys() <= _ABOUT_THE_SYSTEM and not any(
        folder.record().data.is_modified for seeds in folders.values() for folder in seeds
    )
    found, stated = {}, Options.parse({"threshold": overrides.get("threshold")})
    for name, published in _PUBLISHED.items():
        scoring = ScoringSettings(choice=ProtocolChoice().stating(protocol=name), options=stated)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SpanscoreWarning)  # each run has given its own
            runs = {
                c: [rescore(folder, scoring) for folder in seeds] for c, seeds in folders.items()
            }
        f1 = {c: fmean(run.scores.micro.f1 for run in seeds) for c, seeds in runs.items()}
        found[name] = {
            "f1": f1,
            "mean": fmean(f1.values()) if len(f1) == len(CORPORA) else None,
            "signatures": {corpus: seeds[0].scores.signature for corpus, seeds in runs.items()},
            "published": {
                model: {corpus: round(v / 100, 3) for corpus, v in zip(CORPORA, row, strict=True)}
                for model, row in published.items()
                if is_comparable
            },
        }
    return found


def protocol_tables(model: str, results: Mapping[str, Any], notes: Sequence[str]) -> list[Table]:
    """The three protocols side by side, then each with the papers that used it."""
    rows: list[list[Cell]] = [
        [corpus, *(percent(result["f1"].get(corpus)) for result in results.values())]
        for corpus in CORPORA
    ]
    mean: list[Cell] = ["mean of all 7", *(percent(result["mean"]) for result in results.values())]
    notes = [*(f"{name}: {_PROTOCOLS[name]}" for name in results), *notes]
    if not any(result["published"] for result in results.values()):
        notes.append(
            "No published figure is shown, since the data or the task differs from theirs."
        )
    title = f"{model}: micro F1 of the same predictions under each protocol"
    tables = [Table(["dataset", *results], rows, [mean], title, notes)]
    columns = ["model", *(corpus.partition("/")[2] for corpus in CORPORA), "mean"]
    for name, result in results.items():
        ours: list[Cell] = [model, *map(percent, [*map(result["f1"].get, CORPORA), result["mean"]])]
        theirs: list[list[Cell]] = [
            [paper, *(Figure(f"{100 * v:.1f}", v) for v in (*f1.values(), fmean(f1.values())))]
            for paper, f1 in result["published"].items()
        ]
        if theirs:
            tables.append(
                Table(columns, theirs, [ours], f"Under {name}", [f"Published: {_SOURCE}"])
            )
    return tables
