"""Notices that a file of a folder repeats an earlier one, so that its sentences count twice."""

from __future__ import annotations

from collections import Counter

import numpy as np

from spanscore.annotation.corpus import Corpus
from spanscore.errors import counted, listing, warn
from spanscore.formats.folders import is_shard
from spanscore.formats.plan import ReadPlan

# Shards stream in bounded memory, so only this many sentences of each are remembered.
_REMEMBERED = 32


class RepeatCheck:
    """Takes the files of one folder in turn. Ids may start again, but not with the same texts."""

    def __init__(self) -> None:
        self._file_of_id: dict[str | None, str] = {}
        self._file_of_sentence: dict[int, str] = {}

    def check(self, corpus: Corpus, part: ReadPlan) -> None:
        if part.format.name == "mention-rows" and not (corpus.words or part.references):
            self._check_ids(corpus, part.source)
        elif corpus.ids and corpus.words:
            self._check_sentences(corpus, part)

    def _check_ids(self, corpus: Corpus, source: str) -> None:
        files, names = self._file_of_id, filter(None, corpus.ids or ())
        if shared := [name for name in names if files.setdefault(name, source) != source]:
            warn(
                f"{source} has ids of {files[shared[0]]} ({listing(shared, 3)}), which are "
                "read as other texts. If they are the same ones, join the tables."
            )

    def _check_sentences(self, corpus: Corpus, part: ReadPlan) -> None:
        source, ids = part.source, corpus.ids or []
        sample = set(np.linspace(0, len(corpus) - 1, _REMEMBERED, dtype=int).tolist())
        known = self._file_of_id
        rows = [at for at, name in enumerate(ids) if at in sample or (name and name in known)]
        earlier: Counter[str] = Counter()
        for at, tokens in zip(rows, corpus.select(rows).tokens(), strict=True):
            key = hash((ids[at], corpus.documents and corpus.documents[at], *tokens))
            if (original := self._file_of_sentence.get(key, source)) != source:
                earlier[original] += 1
            elif at in sample:
                self._file_of_sentence[key] = self._file_of_id[ids[at]] = source
        # Documents that number their own sentences may well begin with the same heading.
        if earlier.total() > (0 if is_shard(part.file.path) else len(sample) / 2):
            warn(
                f"{source} has the same ids and texts as {earlier.most_common(1)[0][0]} in at "
                f"least {counted(earlier.total(), 'sentence')}, so they count twice. If they are "
                "copies, remove them."
            )
