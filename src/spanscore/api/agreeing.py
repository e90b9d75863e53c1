"""`agreement`: how far do annotators agree, and what does their majority say?"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from spanscore.analysis.agreement import Agreement, measure_agreement
from spanscore.analysis.panel import Panel
from spanscore.analysis.resampling import Sampling
from spanscore.annotation.review import review_records
from spanscore.api.arguments import Location, Texts, TokenRows
from spanscore.errors import InputError, collecting, counted, notices, setting
from spanscore.evaluation.annotators import PanelSettings, load_panel
from spanscore.formats.atomic import write_text
from spanscore.formats.reading import ReadOptions
from spanscore.formats.replacing import check_replaceable, is_report
from spanscore.formats.review_files import tool_of, write_review
from spanscore.formats.writing import write_corpus
from spanscore.scoring.options import Options
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import AgreementKeywords, Unpack

# A path, records, or an entry per sentence: its tags, its spans, or `None` if it was not seen.
Annotation = Location | Iterable[Iterable[object] | None]

_SCORING = ("scheme", "suffix", "match", "min_overlap", "types", "exclude_types")
AGREEING = (
    Options.group().only(*_SCORING),
    Options.group().explained(
        "repair", "What becomes of ill-formed tags: conlleval, discard, error."
    ),
    Options.group().explained("type_map", "Rename or drop types, for all annotators."),
    ReadOptions.group().explained(
        "tag_column", "The column or field of the mentions. In one file, each annotator's: 2,3,4."
    ),
    ReadOptions.group(),
    Sampling.group(),
)


@takes(*AGREEING)
def agreement(
    data: Mapping[str, Annotation] | Location | Iterable[Location],
    *,
    tokens: TokenRows | None = None,
    texts: Texts | None = None,
    merge: Location | None = None,
    disputes: Location | None = None,
    out: Location | None = None,
    overwrite: bool = False,
    **options: Unpack[AgreementKeywords],
) -> Agreement:
    """Measure how far annotators agree, and merge their work by majority.

    An annotator who did not see a sentence is missing there. A pair is measured on what both saw.

    Args:
        data: Each annotator's name with their file, folder, records, or a list of tags or spans
            per sentence, where `None` is a sentence that they did not see. Or a list of paths. Or
            one file: an export with several annotators, or a table with a column for each.
        tokens: The tokens of each sentence, for lists of tags or of spans that count tokens.
        texts: The text of each sentence, for lists of spans that count characters.
        merge: A file for the mentions that more than half of those who saw a sentence gave.
        disputes: A file for the sentences with any other mention: `.jsonl` for doccano, or `.json`
            for Label Studio. Once reviewed, it corrects the merged file through `data.patch`.
        out: An HTML file for the tables and the annotators' versions of each dispute.
        overwrite: Replace those files if they exist.

    Returns:
        F1 for each pair, annotator and type, the coefficients, and the majority's mentions.

    Example:
        >>> ada = [["B-PER", "O", "B-LOC"], ["B-ORG", "O"]]
        >>> ben = [["B-PER", "O", "B-ORG"], None]
        >>> result = spanscore.agreement({"ada": ada, "ben": ben})
        >>> result.f1, result.pairs[0].sentences
        (0.5, 1)
    """
    settings, sampling = PanelSettings.parse(options), Sampling.parse(options)
    given = {"merge": merge, "disputes": disputes, "out": out}
    paths = {name: Path(path).expanduser() for name, path in given.items() if path is not None}
    _check_outputs(paths, overwrite)
    with collecting() as doubts:
        panel = load_panel(data, settings, tokens, texts)
        result = measure_agreement(panel, settings.options, sampling)
    result = replace(result, doubts=tuple(dict.fromkeys(doubts)))
    _write(result, panel, paths)
    return result


def _check_outputs(paths: Mapping[str, Path], overwrite: bool) -> None:
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise InputError(f"Give {' and '.join(map(setting, paths))} different files.")
    if "disputes" in paths:
        tool_of(paths["disputes"])
    if "out" in paths and paths["out"].suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"{setting('out')} is the report, so end it in .html. {setting('merge')} writes the "
            "merged data."
        )
    for name, path in paths.items():
        # The other two may hold a person's corrections by now.
        check_replaceable(path, name == "out" and is_report(path), overwrite)


def _write(result: Agreement, panel: Panel, paths: Mapping[str, Path]) -> None:
    if paths and panel.corpus.words is None:
        raise InputError(f"{setting(min(paths))} needs the text. Pass tokens= or texts=.")
    questions = panel.disputes() if paths.keys() - {"merge"} else []
    disputed = counted(len(result.disputed_sentences), "sentence")
    if path := paths.get("merge"):
        if not (
            {".json", ".jsonl", ".parquet"} & set(path.suffixes) or panel.vote.majority.is_flat()
        ):
            raise InputError(
                f"Some of the majority's mentions overlap or have gaps, which {path} cannot hold. "
                f"Give {setting('merge')} a .jsonl file."
            )
        write_corpus(panel.merged(), path)
        left = f"{counted(result.disputed_mentions, 'disputed mention')} in {disputed} to a person."
        if result.disputed_mentions and "disputes" not in paths:
            left += f" {setting('disputes')} writes those sentences for review."
        notices.info(f"Wrote {counted(result.majority_mentions, 'mention')} to {path}. Left {left}")
    if path := paths.get("disputes"):
        # doccano shows a version under its name, which must not be one of a record's other keys.
        named = [
            replace(one, versions={f"by {name}": spans for name, spans in one.versions.items()})
            for one in questions
        ]
        write_review(path, review_records(named, tool_of(path)))
        notices.info(f"Wrote {disputed} for review to {path}")
    if path := paths.get("out"):
        from spanscore.report.agreement_page import render_agreement

        write_text(path, render_agreement(result, questions))
        notices.info(f"Wrote {path}")
