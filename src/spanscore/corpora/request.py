"""Everything that says how to find and read data, apart from its name."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

from spanscore.corpora.download import Token
from spanscore.corpora.taxonomies import level_option
from spanscore.formats.reading import ReadOptions
from spanscore.settings import NAMES, PATH, TEXT, Settings, option, whole


@dataclass(frozen=True)
class CorpusOptions(Settings):
    """Each corpus checks those that it takes, and brings their defaults."""

    TITLE = "Dataset"

    ontology: str | None = option(None, TEXT, "openner: full (default) or core.")
    level: str | None = level_option()
    partition: str | os.PathLike[str] | None = option(
        None,
        PATH._replace(form=str),
        "ace2005: lu-roth (default), miwa-bansal, none, or a folder of id lists.",
    )
    mentions: str | None = option(None, TEXT, "ace2005: outermost (default) or all.")
    boundary: str | None = option(None, TEXT, "ace2005: extent (default) or head.")
    kinds: tuple[str, ...] = option((), NAMES, "ace2005: any of NAM, NOM and PRO. Default: all.")

    def to_record(self) -> dict[str, Any]:
        return self.stated_values() | ({"kinds": list(self.kinds)} if self.kinds else {})


@dataclass(frozen=True)
class DataRequest(Settings):
    TITLE = "Dataset"

    split: str | None = option(
        None, TEXT, "train, validation (or dev) or test. Default: test, if public."
    )
    data_dir: str | os.PathLike[str] | None = option(
        None, PATH, "The dataset's local folder. Default: $SPANSCORE_DATA/NAME."
    )
    limit: int | None = option(None, whole(1), "Use only this many sentences, from the first.")
    options: CorpusOptions = CorpusOptions()
    reading: ReadOptions = ReadOptions()
    token: Token = field(default=None, repr=False)


DATASET = (DataRequest.group(), CorpusOptions.group())
